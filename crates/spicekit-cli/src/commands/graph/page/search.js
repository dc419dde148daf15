// The search box, which is a combobox over every item.

const MOST_RESULTS = 30;

const searchBox = /** @type {HTMLInputElement} */ (byId('search'));
const results = byId('results');
let selected = 0;

/** So that `CardProcessor` finds `card_processor`. @param {string} text */
function folded(text) {
  return text.toLowerCase().replace(/[_-]/g, '');
}

const searchable = picture.nodes.map((item) => ({
  item,
  name: folded(shortName(item)),
  all: folded([item.name, item.kind, item.type, item.source, item.doc, ...item.facts.map(({ text }) => text)].join(' ')),
}));

/** The items that have every word, those with it in their name first. @param {string} query */
function find(query) {
  const words = folded(query).split(/\s+/).filter(Boolean);
  const whole = words.join(' ');
  const rank = (/** @type {string} */ name) =>
    [name === whole, name.startsWith(whole), words.every((word) => name.includes(word)), true].indexOf(true);
  const found = searchable.filter(({ all }) => words.every((word) => all.includes(word)));
  return found.sort((a, b) => rank(a.name) - rank(b.name)).map(({ item }) => item);
}

function showResults() {
  if (searchBox.value.trim() === '') return openResults(false);
  const found = find(searchBox.value);
  const options = found.slice(0, MOST_RESULTS).map((item, index) => {
    const option = link(item, item.group === null ? item.kind : `${item.kind} in ${shortName(groupOf(item))}`);
    return Object.assign(option, { id: `result-${index}`, role: 'option', tabIndex: -1 });
  });
  results.replaceChildren(...options);
  if (found.length === 0) results.append(remark('Nothing matches.'));
  if (found.length > MOST_RESULTS) results.append(remark(`And ${found.length - MOST_RESULTS} more. Add a word to narrow it.`));
  openResults(true);
  select(0);
}

/** @param {boolean} isOpen */
function openResults(isOpen) {
  results.hidden = !isOpen;
  searchBox.ariaExpanded = String(isOpen);
}

/** @param {number} index */
function select(index) {
  const options = [...results.querySelectorAll('a')];
  selected = (index + options.length) % Math.max(options.length, 1);
  options.forEach((option, own) => (option.ariaSelected = String(own === selected)));
  options[selected]?.scrollIntoView({ block: 'nearest' });
  searchBox.setAttribute('aria-activedescendant', options[selected]?.id ?? '');
}

searchBox.addEventListener('input', showResults);
searchBox.addEventListener('focus', showResults);
searchBox.addEventListener('blur', () => openResults(false));
searchBox.addEventListener('keydown', (event) => {
  if (event.isComposing) return;
  if (event.key === 'ArrowDown') select(selected + 1);
  else if (event.key === 'ArrowUp') select(selected - 1);
  else if (event.key === 'Enter' && !results.hidden) results.querySelectorAll('a')[selected]?.click();
  else if (event.key === 'Escape') searchBox.blur();
  else return;
  event.preventDefault();
});
// The box keeps the focus through a click, or the result would be gone before it lands.
results.addEventListener('mousedown', (event) => event.preventDefault());
results.addEventListener('click', () => {
  searchBox.value = '';
  searchBox.blur();
});
