// What to draw. A scene stays small whatever the application's size: groups stand for their
// members, a side of a neighbourhood has a limit, and too much to untangle becomes a grid of tiles.

/**
 * @typedef {{ cards: Item[], arrows: Arrow[], tiled: boolean, centre?: Item, inside?: Item,
 *   omitted: number }} Scene
 */

const MOST_CARDS = 45;
const MOST_ARROWS = 90;
const MOST_ON_A_SIDE = 12;
const MOST_GROUPS_ON_A_SIDE = 5;
const MOST_WITH_A_SECOND_RING = 14;

/** @param {Item | undefined} item @returns {Scene} */
function sceneOf(item) {
  if (!item) return { cards: groups, arrows: groupArrows, tiled: isTangled(groups, groupArrows), omitted: 0 };
  return item.group === null ? groupScene(item) : neighbourhood(item);
}

/** @param {Item[]} cards @param {Arrow[]} arrows */
function isTangled(cards, arrows) {
  return cards.length > MOST_CARDS || arrows.length > MOST_ARROWS || arrows.length === 0;
}

/** A group's members, between the groups that they have most to do with. @param {Item} group @returns {Scene} */
function groupScene(group) {
  const wired = membersOf(group).filter((member) => member.kind !== 'setting');
  if (wired.length === 0) {
    const settings = membersOf(group);
    if (settings.length > 0) return { cards: settings, arrows: [], tiled: true, omitted: 0 };
    return around(group, groupArrows);
  }
  const inside = new Set(wired);
  const touching = allArrows.filter(({ from, to }) => to.kind !== 'setting' && (inside.has(from) || inside.has(to)));
  const users = groupArrows.filter(({ to }) => to === group).map(({ from }) => from);
  const needed = groupArrows.filter(({ from }) => from === group).map(({ to }) => to);
  const near = new Set([users, needed].flatMap((side) => side.slice(0, MOST_GROUPS_ON_A_SIDE)));
  const all = merged(touching, (item) => (inside.has(item) ? item : groupOf(item)));
  const arrows = all.filter(({ from, to }) => [from, to].every((end) => inside.has(end) || near.has(end)));
  const cards = [...new Set([...wired, ...endsOf(arrows)])];
  const omitted = new Set([...wired, ...endsOf(all)]).size - cards.length;
  return { cards, arrows, tiled: isTangled(cards, arrows), inside: group, omitted };
}

/** An item's users and needs and, while there is room, theirs. @param {Item} centre @returns {Scene} */
function neighbourhood(centre) {
  const scene = around(centre, allArrows);
  const further = scene.arrows.flatMap(({ from, to }) => (from === centre ? outgoing.get(to) : incoming.get(from)) ?? []);
  const arrows = [...new Set([...scene.arrows, ...further])];
  const cards = [...new Set([centre, ...endsOf(arrows)])];
  return scene.omitted === 0 && cards.length <= MOST_WITH_A_SECOND_RING ? { ...scene, cards, arrows } : scene;
}

/** @param {Item} centre @param {Arrow[]} among @returns {Scene} */
function around(centre, among) {
  const sides = [among.filter(({ to }) => to === centre), among.filter(({ from }) => from === centre)];
  const arrows = sides.flatMap((side) => side.slice(0, MOST_ON_A_SIDE));
  const cards = [...new Set([centre, ...endsOf(arrows)])];
  return { cards, arrows, tiled: false, centre, omitted: sides.flat().length - arrows.length };
}

/** @param {Arrow[]} arrows */
function endsOf(arrows) {
  return arrows.flatMap(({ from, to }) => [from, to]);
}
