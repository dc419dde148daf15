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
  const [across, down] = [layers(scene, widths, true, 0), layers(scene, widths, false, 0)];
  const isAcross = Math.min(scaleToFit(across, room), 1) >= Math.min(scaleToFit(down, room), 1);
  // Room that is left over goes between the layers, where the arrows bend.
  const scale = Math.min(Math.max(scaleToFit(isAcross ? across : down, room), SMALLEST_FIT), LARGEST_FIT);
  const spare = isAcross ? room.width / scale - across.width : room.height / scale - down.height;
  const layerCount = new Set(down.boxes.map(({ y }) => y)).size;
  return layers(scene, widths, isAcross, Math.min(Math.max(spare / layerCount, 0), 80));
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

/**
 * Arrows go straight through each layer and bend only between two, so that none crosses a card.
 * @param {Scene} scene @param {number[]} widths @param {boolean} across @param {number} widening
 * @returns {Layout}
 */
function layers(scene, widths, across, widening) {
  const graph = new dagre.graphlib.Graph();
  const spacing = { ranksep: 48 + widening, nodesep: across ? 12 : 16, edgesep: 10, marginx: MARGIN, marginy: MARGIN };
  graph.setGraph({ ...spacing, rankdir: across ? 'LR' : 'TB' });
  const key = (/** @type {Item} */ item) => `n${scene.cards.indexOf(item)}`;
  scene.cards.forEach((item, index) => graph.setNode(key(item), { width: widths[index], height: CARD_HEIGHT }));
  for (const { from, to } of scene.arrows) graph.setEdge(key(from), key(to), {});
  dagre.layout(graph);
  const { width, height } = graph.graph();
  /** @type {Box[]} */
  const boxes = scene.cards.map((item) => graph.node(key(item)));
  const axis = across ? 'x' : 'y';
  const reach = (/** @type {Point} */ point) =>
    Math.max(0, ...boxes.filter((box) => box[axis] === point[axis]).map((box) => (across ? box.width : CARD_HEIGHT) / 2));
  const paths = scene.arrows.map(({ from, to }) => {
    const [start, end] = [graph.node(key(from)), graph.node(key(to))];
    const [first, last] = [port(start, end, across), port(end, start, across)];
    const forward = Math.sign(end[axis] - start[axis]);
    const moved = (/** @type {Point} */ point, /** @type {Point} */ layer, /** @type {number} */ distance) =>
      ({ ...point, [axis]: layer[axis] + forward * distance });
    /** @type {Point[]} */
    const points = graph.edge(key(from), key(to)).points.slice(1, -1);
    // Dagre's points are by turns between two layers and on one.
    const passed = points.filter((_, index) => index % 2 === 1)
      .flatMap((point) => [moved(point, point, -reach(point)), moved(point, point, reach(point))]);
    return [first, moved(first, start, reach(start)), ...passed, moved(last, end, -reach(end) - HEAD), last];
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
