// The address decides what is shown, so links, Back and reloading all work.

/** The item that the address names. One that is mistyped or out of date names none. */
function addressed() {
  try {
    return items.get(decodeURIComponent(location.hash.slice(1)));
  } catch {
    return undefined;
  }
}

function show() {
  const item = addressed();
  const steps = item ? [...new Set([groupOf(item), item])] : [];
  document.title = [item?.name, picture.application].filter(Boolean).join(' · ');
  byId('trail').replaceChildren(
    element('a', { href: '#' }, ['Overview']),
    ...steps.map((step) => element('a', { href: addressOf(step) }, [shortName(step)])),
  );
  showDetails(item);
  if (!item && location.hash.length > 1) byId('details').prepend(remark('The link names nothing in this application.'));
  draw(sceneOf(item));
  for (const [own, entry] of indexEntries) entry.ariaCurrent = steps.includes(own) ? 'true' : null;
  if (item) indexEntries.get(groupOf(item))?.scrollIntoView({ block: 'nearest' });
}

function goUp() {
  const item = addressed();
  location.hash = item?.group ? addressOf(groupOf(item)) : '';
}

/** @param {boolean} isDark */
function setTheme(isDark) {
  document.documentElement.dataset.theme = isDark ? 'dark' : 'light';
  byId('theme').textContent = isDark ? 'Light theme' : 'Dark theme';
}

const indexEntries = new Map(picture.nodes.map((item) => [item, link(item)]));
for (const kind of KINDS) {
  const entries = [...indexEntries].filter(([item]) => item.kind === kind).map(([, entry]) => entry);
  if (entries.length === 0) continue;
  const title = `${kind[0].toUpperCase()}${kind.slice(1)}s`;
  const summary = element('summary', {}, [title, element('span', { class: 'quiet' }, [entries.length.toLocaleString('en')])]);
  const isOpen = kind === 'module' || kind === 'installation';
  byId('index').append(element('details', isOpen ? { open: '' } : {}, [summary, ...entries]));
}

const zoomIn = () => setZoom(zoom * 1.25);
const zoomOut = () => setZoom(zoom / 1.25);
const zoomToFit = () => setZoom(fittingZoom());
const KEYS = new Map(Object.entries({
  '/': () => searchBox.focus(),
  '+': zoomIn,
  '=': zoomIn,
  '-': zoomOut,
  0: zoomToFit,
  Escape: goUp,
  ArrowLeft: () => moveFocus({ x: -1, y: 0 }),
  ArrowRight: () => moveFocus({ x: 1, y: 0 }),
  ArrowUp: () => moveFocus({ x: 0, y: -1 }),
  ArrowDown: () => moveFocus({ x: 0, y: 1 }),
}));
document.addEventListener('keydown', (event) => {
  const action = KEYS.get(event.key);
  const scrollsAPanel = /^Arrow(Up|Down)$/.test(event.key) && document.activeElement?.closest('#details, #index');
  if (!action || scrollsAPanel || event.target === searchBox || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  action();
});

const prefersDark = matchMedia('(prefers-color-scheme: dark)');
prefersDark.addEventListener('change', () => setTheme(prefersDark.matches));
byId('theme').addEventListener('click', () => setTheme(document.documentElement.dataset.theme !== 'dark'));
byId('zoom-in').addEventListener('click', zoomIn);
byId('zoom-out').addEventListener('click', zoomOut);
byId('zoom-fit').addEventListener('click', zoomToFit);
byId('home').textContent = picture.application;
addEventListener('hashchange', show);
addEventListener('resize', () => draw(sceneOf(addressed())));
setTheme(prefersDark.matches);
show();
