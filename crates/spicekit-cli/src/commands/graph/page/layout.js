// Where the cards and arrows of a scene go.

/**
 * @typedef {{ x: number, y: number }} Point
 * @typedef {Point & { width: number }} Box The centre of a card, and its width.
 * @typedef {{ width: number, height: number, boxes: Box[], paths: Point[][], across: boolean }} Layout
 * @typedef {{ width: number, height: number }} Size
 */

const CARD_HEIGHT = 44;
const MARGIN = 16;
const GAP = 8;
const ruler = /** @type {CanvasRenderingContext2D} */ (document.createElement('canvas').getContext('2d'));

/** @param {Item} item */
function widthOf(item) {
  const family = getComputedStyle(document.body).fontFamily;
  ruler.font = `600 13px ${family}`;
  const name = ruler.measureText(shortName(item)).width;
  ruler.font = `11px ${family}`;
  const summary = Math.min(ruler.measureText(summaryOf(item)).width, 150);
  return Math.ceil(Math.min(Math.max(name, summary, 60), 230)) + 26;
}

/** The layout that shows a scene largest in the room that there is. @param {Scene} scene @param {Size} room */
function layOut(scene, room) {
  const widths = scene.cards.map(widthOf);
  if (scene.tiled) return tiles(widths, room);
  const [across, down] = [layers(scene, widths, true), layers(scene, widths, false)];
  return Math.min(scaleToFit(across, room), 1) >= Math.min(scaleToFit(down, room), 1) ? across : down;
}

/** @param {Size} size @param {Size} room */
function scaleToFit(size, room) {
  return Math.min(room.width / size.width, room.height / size.height);
}

/** @param {number[]} widths @param {Size} room @returns {Layout} */
function tiles(widths, room) {
  const width = widths.reduce((a, b) => Math.max(a, b), 0);
  const fitting = Math.floor((room.width / SMALLEST_FIT - 2 * MARGIN) / (width + GAP));
  const square = Math.ceil(Math.sqrt((widths.length * (CARD_HEIGHT + GAP) * room.width) / ((width + GAP) * room.height)));
  const columns = Math.max(1, Math.min(fitting, square, widths.length));
  const boxes = widths.map((_, index) => ({
    x: MARGIN + (index % columns) * (width + GAP) + width / 2,
    y: MARGIN + Math.floor(index / columns) * (CARD_HEIGHT + GAP) + CARD_HEIGHT / 2,
    width,
  }));
  return {
    width: 2 * MARGIN + columns * (width + GAP) - GAP,
    height: 2 * MARGIN + Math.ceil(widths.length / columns) * (CARD_HEIGHT + GAP) - GAP,
    boxes,
    paths: [],
    across: true,
  };
}

/** @param {Scene} scene @param {number[]} widths @param {boolean} across @returns {Layout} */
function layers(scene, widths, across) {
  const graph = new dagre.graphlib.Graph();
  const spacing = across ? { rankdir: 'LR', ranksep: 52, nodesep: 12 } : { rankdir: 'TB', ranksep: 52, nodesep: 16 };
  graph.setGraph({ ...spacing, edgesep: 10, marginx: MARGIN, marginy: MARGIN });
  const key = (/** @type {Item} */ item) => `n${scene.cards.indexOf(item)}`;
  scene.cards.forEach((item, index) => graph.setNode(key(item), { width: widths[index], height: CARD_HEIGHT }));
  for (const { from, to } of scene.arrows) graph.setEdge(key(from), key(to), {});
  dagre.layout(graph);
  const { width, height } = graph.graph();
  const boxes = scene.cards.map((item) => graph.node(key(item)));
  const paths = scene.arrows.map(({ from, to }) => {
    /** @type {Point[]} */
    const points = graph.edge(key(from), key(to)).points.slice(1, -1);
    // Dagre puts a point between layers and one on each layer that is passed. Only those matter.
    const passed = points.filter((_, index) => index % 2 === 1);
    const [start, end] = [graph.node(key(from)), graph.node(key(to))];
    return [port(start, end, across), ...passed, port(end, start, across)];
  });
  return { width, height, boxes, paths, across };
}

/** Where an arrow meets a card: on the side that faces the other. @param {Box} box @param {Box} other @param {boolean} across */
function port(box, other, across) {
  const lean = (/** @type {number} */ distance, /** @type {number} */ most) => Math.tanh(distance / 250) * most;
  return across
    ? { x: box.x + (Math.sign(other.x - box.x) * box.width) / 2, y: box.y + lean(other.y - box.y, CARD_HEIGHT / 3) }
    : { x: box.x + lean(other.x - box.x, box.width / 3), y: box.y + (Math.sign(other.y - box.y) * CARD_HEIGHT) / 2 };
}
