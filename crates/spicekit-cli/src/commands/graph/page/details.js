// The panel that says everything about one item, or sums up the application.

/** @param {Item | undefined} item */
function showDetails(item) {
  const panel = byId('details');
  panel.replaceChildren(...(item ? describe(item) : describeApplication()));
  panel.scrollTop = 0;
}

function describeApplication() {
  const totals = KINDS.map((kind) => {
    const [number, noun] = count(itemsByKind.get(kind)?.length ?? 0, kind).split(' ');
    return element('div', { 'data-kind': kind }, [element('b', {}, [number]), noun]);
  });
  const keys = [['/', 'Search'], ['← ↑ ↓ →', 'Move between cards'], ['Enter', 'Open a card'], ['Esc', 'Go up a level'], ['+ − 0', 'Zoom in, out, to fit']];
  const beans = (itemsByKind.get('bean') ?? []).filter((bean) => incoming.has(bean));
  const users = (/** @type {Item} */ bean) => incoming.get(bean)?.length ?? 0;
  const mostUsed = beans.sort((a, b) => users(b) - users(a)).slice(0, 6);
  return [
    element('div', { class: 'kind' }, ['Application']),
    element('h1', {}, [picture.application]),
    element('p', { class: 'quiet' }, prose(picture.declares_modules
      ? 'Open a module to see its beans.'
      : 'No `module!` is declared, so these are its Rust modules. Open one to see its beans.')),
    element('div', { class: 'totals' }, totals),
    ...section('Most used', mostUsed.map((bean) => link(bean, count(users(bean), 'user')))),
    element('h2', {}, ['Keys']),
    rows(keys.map(([key, effect]) => [element('kbd', {}, [key]), [effect]])),
  ];
}

/** @param {Item} item */
function describe(item) {
  const group = groupOf(item);
  /** @type {[string, (Node | string)[]][]} */
  const facts = [];
  if (item.source) facts.push(['Source', [code(item.source)]]);
  if (item.type) facts.push(['Type', [code(item.type)]]);
  if (group !== item) facts.push(['In', [element('a', { href: addressOf(group) }, [group.name])]]);
  for (const [label, alike] of Map.groupBy(item.facts, (fact) => fact.label)) {
    facts.push([label, alike.map(({ text }) => element('div', {}, prose(text)))]);
  }
  // A doc comment's lines are wrapped for an editor. Lists and examples keep their breaks.
  const paragraphs = item.doc.split(/\n\s*\n/).filter(Boolean)
    .map((text) => (text.includes('```') ? text : text.replace(/\n(?![-*\s|]|\d+\.)/g, ' ')));
  return [
    element('div', { class: 'kind', 'data-kind': item.kind }, [item.kind === 'installation' ? 'Stack installation' : item.kind]),
    element('h1', {}, [item.name]),
    ...paragraphs.map((text) => element('p', { class: 'doc' }, prose(text))),
    rows(facts),
    ...(group === item ? describeGroup(item) : describeWiring(item)),
  ];
}

/** @param {Item} group */
function describeGroup(group) {
  const members = Map.groupBy(membersOf(group), (member) => member.kind);
  return [
    ...[...members].flatMap(([kind, own]) => section(`${kind}s`, own.map((member) => link(member)))),
    ...section('Uses', groupArrows.filter(({ from }) => from === group).map(({ to }) => link(to))),
    ...section('Used by', groupArrows.filter(({ to }) => to === group).map(({ from }) => link(from))),
  ];
}

/** @param {Item} item */
function describeWiring(item) {
  const injected = new Set(item.needs.flatMap((need) => need.gets));
  const others = (outgoing.get(item) ?? []).filter(({ to }) => !injected.has(to.id));
  const users = (incoming.get(item) ?? []).map(({ from }) => {
    const reasons = from.needs.filter((need) => need.gets.includes(item.id)).map((need) => need.reason);
    return choice(from, [...new Set(reasons)].map((reason) => `Chosen because ${reason}.`));
  });
  const losses = picture.nodes.flatMap((user) => user.needs.flatMap((need) => need.rejected
    .filter(({ id }) => id === item.id)
    .map(({ reason }) => choice(user, [`Not chosen, because ${reason}.`]))));
  const isUnused = item.kind === 'bean' && users.length === 0;
  return [
    ...section('Needs', item.needs.map(describeNeed)),
    ...section(item.kind === 'event' ? 'Listeners' : 'Settings', others.map(({ to }) => link(to))),
    ...section(item.kind === 'event' ? 'Published by' : 'Used by', users),
    ...(isUnused ? [element('h2', {}, ['Used by']), remark('No bean or route takes it.')] : []),
    ...section('Passed over by', losses),
  ];
}

/** @param {Need} need */
function describeNeed(need) {
  return element('div', { class: 'need' }, [
    element('code', { title: `${need.type}\n${need.source}` }, [need.name ? `${need.name}: ` : '', withoutPaths(need.type)]),
    ...need.gets.map((id) => link(itemOf(id), shortName(groupOf(itemOf(id))))),
    remark(need.reason ? `Chosen because ${need.reason}.` : 'Gets nothing.'),
    ...need.rejected.map(({ id, reason }) =>
      element('div', { class: 'rejected' }, [link(itemOf(id)), remark(`Not chosen, because ${reason}.`)])),
  ]);
}

/** @param {Item} user @param {string[]} sentences */
function choice(user, sentences) {
  return element('div', { class: 'need' }, [link(user, shortName(groupOf(user))), ...sentences.map(remark)]);
}

/** @param {string} text */
function remark(text) {
  return element('p', { class: 'quiet' }, prose(text));
}

/** @param {string} title @param {HTMLElement[]} entries */
function section(title, entries) {
  if (entries.length === 0) return [];
  return [element('section', { 'aria-label': title }, [element('h2', {}, [`${title} · ${entries.length}`]), ...entries])];
}

/** @param {[Node | string, (Node | string)[]][]} pairs */
function rows(pairs) {
  return element('dl', {}, pairs.flatMap(([term, value]) => [element('dt', {}, [term]), element('dd', {}, value)]));
}
