// The data of `spice graph --format json`, indexed.

/**
 * @typedef {'module' | 'installation' | 'route' | 'bean' | 'event' | 'feature' | 'setting'} Kind
 * @typedef {{ id: string, reason: string }} Rejection
 * @typedef {{ name: string | null, type: string, source: string, gets: string[],
 *   reason: string | null, rejected: Rejection[] }} Need
 * @typedef {{ id: string, kind: Kind, name: string, group: string | null, type: string | null,
 *   source: string | null, doc: string, facts: { label: string, text: string }[], needs: Need[] }} Item
 * @typedef {{ from: Item, to: Item, dashed: boolean, weight: number }} Arrow
 */

/**
 * @type {{ application: string, declares_modules: boolean, nodes: Item[],
 *   edges: { from: string, to: string, kind: string }[] }}
 */
const picture = JSON.parse(byId('picture').textContent ?? '');
const items = new Map(picture.nodes.map((item) => [item.id, item]));
const itemsByKind = Map.groupBy(picture.nodes, (item) => item.kind);
const itemsByGroup = Map.groupBy(picture.nodes, (item) => item.group);
const groups = itemsByGroup.get(null) ?? [];

/** @type {Kind[]} */
const KINDS = ['module', 'installation', 'bean', 'route', 'event', 'setting'];

/** @type {Arrow[]} */
const allArrows = picture.edges.map((edge) => ({
  from: itemOf(edge.from),
  to: itemOf(edge.to),
  dashed: edge.kind === 'publishes' || edge.kind === 'notifies',
  weight: 1,
}));
const outgoing = Map.groupBy(allArrows, (arrow) => arrow.from);
const incoming = Map.groupBy(allArrows, (arrow) => arrow.to);
const groupArrows = merged(allArrows, groupOf);

/** @param {string} id */
function itemOf(id) {
  return /** @type {Item} */ (items.get(id));
}

/** The module or installation that an item is in, or is. @param {Item} item */
function groupOf(item) {
  return item.group === null ? item : itemOf(item.group);
}

/** @param {Item} group */
function membersOf(group) {
  return itemsByGroup.get(group.id) ?? [];
}

/**
 * One arrow for each pair of what the ends stand as, heaviest first.
 * @param {Arrow[]} arrows
 * @param {(item: Item) => Item} standIn
 */
function merged(arrows, standIn) {
  /** @type {Map<string, Arrow>} */
  const pairs = new Map();
  for (const arrow of arrows) {
    const [from, to] = [standIn(arrow.from), standIn(arrow.to)];
    if (from === to) continue;
    const key = JSON.stringify([from.id, to.id]);
    const earlier = pairs.get(key) ?? { dashed: true, weight: 0 };
    pairs.set(key, { from, to, dashed: earlier.dashed && arrow.dashed, weight: earlier.weight + 1 });
  }
  return [...pairs.values()].sort((a, b) => b.weight - a.weight);
}

/** A module's name leaves out the application's own crate. @param {Item} item */
function shortName(item) {
  const crate = `${picture.application.split('/')[0].replaceAll('-', '_')}::`;
  return item.kind === 'module' && item.name.startsWith(crate) ? item.name.slice(crate.length) : item.name;
}

/** @param {string} type */
function withoutPaths(type) {
  return type.replace(/[\p{L}\p{N}_]+::/gu, '');
}

/** The line under an item's name. @param {Item} item */
function summaryOf(item) {
  if (item.group !== null) return withoutPaths(item.type ?? item.kind);
  const members = Map.groupBy(membersOf(item), (member) => member.kind);
  const parts = KINDS.filter((kind) => members.has(kind)).map((kind) => count(members.get(kind)?.length ?? 0, kind));
  return parts.slice(0, 2).join(' · ') || 'no beans';
}

/** @param {Item} item */
function addressOf(item) {
  return `#${encodeURIComponent(item.id).replaceAll('%3A', ':').replaceAll('%2F', '/')}`;
}
