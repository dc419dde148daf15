// Making elements. A string always becomes a text node, so nothing is ever read as markup.

/**
 * @param {string} tag
 * @param {Record<string, string>} attributes
 * @param {(Node | string)[]} children
 */
function element(tag, attributes = {}, children = []) {
  const made = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  for (const child of children) made.append(child);
  return made;
}

/** @param {string} tag @param {Record<string, string>} attributes */
function shape(tag, attributes = {}) {
  const made = document.createElementNS('http://www.w3.org/2000/svg', tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  return made;
}

/** @param {string} id */
function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/** A long path breaks after `::` or `/`. @param {string} text */
function code(text) {
  return element('code', {}, text.split(/(?<=::|\/)/).flatMap((part) => [part, element('wbr')]));
}

/** Text with what is between backticks set as code. @param {string} text */
function prose(text) {
  return text.split(/`([^`\n]+)`/).map((part, index) => (index % 2 ? code(part) : part));
}

/** @param {number} number @param {string} noun */
function count(number, noun) {
  return `${number.toLocaleString('en')} ${noun}${number === 1 ? '' : 's'}`;
}

/** @param {Item} item @param {string} note */
function link(item, note = '') {
  return element('a', { class: 'link', href: addressOf(item), title: item.name, 'data-kind': item.kind }, [
    element('span', {}, [shortName(item)]),
    element('span', { class: 'quiet' }, [note]),
  ]);
}
