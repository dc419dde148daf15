// Draws a scene, and lets people zoom, pan and trace it. Cards are links, and panning is scrolling.

/** Below this, text is hard to read, so a scene scrolls. */
const SMALLEST_FIT = 0.72;
const LARGEST_FIT = 1.15;
const HEAD = 7;

const viewport = byId('viewport');
const stage = byId('stage');
let stageSize = { width: 1, height: 1 };
let zoom = 1;

/** @param {Scene} scene */
function draw(scene) {
  const layout = layOut(scene, room());
  const cards = new Map(scene.cards.map((item, index) => [item, card(scene, item, layout.boxes[index])]));
  const curves = layout.paths.map((points, index) => curve(points, layout.across, scene.arrows[index].dashed));
  const drawing = shape('svg', { 'aria-hidden': 'true' });
  drawing.append(...curves);
  stage.replaceChildren(drawing, ...cards.values());
  stage.className = '';
  stage.style.width = `${layout.width}px`;
  stage.style.height = `${layout.height}px`;
  stageSize = layout;

  /** @param {Item | null} item */
  const trace = (item) => {
    for (const marked of stage.querySelectorAll('.traced, .user, .needed')) marked.classList.remove('traced', 'user', 'needed');
    stage.classList.toggle('tracing', item !== null);
    if (item) cards.get(item)?.classList.add('traced');
    scene.arrows.forEach(({ from, to }, index) => {
      if (from !== item && to !== item) return;
      const [other, role] = from === item ? [to, 'needed'] : [from, 'user'];
      cards.get(other)?.classList.add(role);
      curves[index]?.classList.add(role);
    });
  };
  for (const [item, made] of cards) {
    for (const event of ['pointermove', 'focus']) {
      made.addEventListener(event, () => made.classList.contains('traced') || trace(item));
    }
    for (const event of ['pointerleave', 'blur']) made.addEventListener(event, () => trace(null));
  }
  byId('caption').replaceChildren(...caption(scene));
  setZoom(Math.max(fittingZoom(), SMALLEST_FIT));
  viewport.scrollTo(0, 0);
  if (scene.centre) cards.get(scene.centre)?.scrollIntoView({ block: 'center', inline: 'center' });
}

/** @param {Scene} scene */
function caption(scene) {
  if (scene.cards.length === 0) return ['This application has no beans.'];
  return [
    scene.tiled ? 'Point at a card to see ' : 'Arrows lead to what is needed; dashed ones carry events. Point at a card to see ',
    element('span', { class: 'needed' }, ['what it needs']),
    ' and ',
    element('span', { class: 'user' }, ['what uses it']),
    scene.omitted > 0 ? `. The details list ${count(scene.omitted, 'more neighbour')}.` : '.',
  ];
}

/** @param {Scene} scene @param {Item} item @param {Box} box */
function card(scene, item, box) {
  const made = element('a', { class: 'card', href: addressOf(item), title: item.name, 'data-kind': item.kind }, [
    element('b', {}, [shortName(item)]),
    element('small', {}, [summaryOf(item)]),
  ]);
  made.draggable = false;
  made.classList.toggle('centre', item === scene.centre);
  made.classList.toggle('outside', scene.inside !== undefined && item.group === null);
  made.style.left = `${box.x - box.width / 2}px`;
  made.style.top = `${box.y - CARD_HEIGHT / 2}px`;
  made.style.width = `${box.width}px`;
  made.style.height = `${CARD_HEIGHT}px`;
  return made;
}

/** @param {Point[]} points @param {boolean} across @param {boolean} dashed */
function curve(points, across, dashed) {
  const [first, tip] = [points[0], points[points.length - 1]];
  const [x, y] = across ? [Math.sign(tip.x - first.x) * HEAD, 0] : [0, Math.sign(tip.y - first.y) * HEAD];
  const neck = { x: tip.x - x, y: tip.y - y };
  const steps = [...points.slice(1, -1), neck].map((to, index) => {
    const from = points[index];
    const middle = { x: (from.x + to.x) / 2, y: (from.y + to.y) / 2 };
    const bends = across ? `${middle.x},${from.y} ${middle.x},${to.y}` : `${from.x},${middle.y} ${to.x},${middle.y}`;
    return `C${bends} ${to.x},${to.y}`;
  });
  const made = shape('g', { class: dashed ? 'arrow dashed' : 'arrow' });
  made.append(
    shape('path', { d: `M${first.x},${first.y}${steps.join('')}` }),
    shape('path', { class: 'head', d: `M${tip.x},${tip.y}L${neck.x + y / 2},${neck.y + x / 2}l${-y},${-x}z` }),
  );
  return made;
}

function room() {
  return { width: Math.max(viewport.offsetWidth - 2, 1), height: Math.max(viewport.offsetHeight - 2, 1) };
}

function fittingZoom() {
  return Math.min(scaleToFit(stageSize, room()), LARGEST_FIT);
}

/** Zooms around the middle of what is in view. @param {number} wanted */
function setZoom(wanted) {
  const x = (viewport.scrollLeft + viewport.clientWidth / 2) / viewport.scrollWidth;
  const y = (viewport.scrollTop + viewport.clientHeight / 2) / viewport.scrollHeight;
  zoom = Math.min(Math.max(wanted, 0.1), 2.5);
  stage.style.zoom = String(zoom);
  viewport.scrollTo(x * viewport.scrollWidth - viewport.clientWidth / 2, y * viewport.scrollHeight - viewport.clientHeight / 2);
}

/** Moves the focus to the nearest card in a direction. @param {Point} direction */
function moveFocus({ x, y }) {
  const cards = [...stage.querySelectorAll('a')];
  const current = cards.find((made) => made === document.activeElement);
  if (!current) return (cards.find((made) => made.classList.contains('centre')) ?? cards[0])?.focus();
  const distance = (/** @type {HTMLElement} */ other) => {
    const right = other.offsetLeft + other.offsetWidth / 2 - current.offsetLeft - current.offsetWidth / 2;
    const down = other.offsetTop - current.offsetTop;
    const ahead = right * x + down * y;
    return ahead > 4 ? ahead + 3 * Math.abs(right * y + down * x) : Infinity;
  };
  cards.filter((other) => distance(other) < Infinity).sort((a, b) => distance(a) - distance(b))[0]?.focus();
}

viewport.addEventListener('pointermove', (event) => {
  if (event.pointerType === 'mouse' && event.buttons === 1) viewport.scrollBy(-event.movementX, -event.movementY);
});
viewport.addEventListener('wheel', (event) => {
  if (!event.ctrlKey) return;
  event.preventDefault();
  setZoom(zoom * Math.exp(-event.deltaY / 400));
}, { passive: false });
