// Uses the page of `spice graph --html` as a person would.

import assert from 'node:assert/strict';

import { browserTest, output, pageAddress } from './browser.js';

/** @typedef {import('playwright-core').Page} Page */

/** Waits until the details are about this. @param {Page} page @param {string} name */
function arriveAt(page, name) {
  return page.getByRole('heading', { level: 1, name, exact: true }).waitFor();
}

/** @param {Page} page @param {string} name */
function card(page, name) {
  return page.locator('.card').filter({ has: page.getByText(name, { exact: true }) });
}

/** No card covers another, and none is too small to read. Gives their number. @param {Page} page */
async function readableCards(page) {
  const boxes = await page.locator('.card').evaluateAll((cards) => cards.map((own) => own.getBoundingClientRect().toJSON()));
  for (const [index, a] of boxes.entries()) {
    assert.ok(a.height >= 30, `a card is ${a.height} pixels high`);
    assert.ok(boxes.slice(0, index).every((b) => a.right <= b.left || b.right <= a.left || a.bottom <= b.top || b.bottom <= a.top));
  }
  return boxes.length;
}

browserTest('a bean is reached from its module, and says where it is and why it was chosen', async (page) => {
  await page.goto(pageAddress('commerce'));
  await arriveAt(page, 'commerce');
  await page.screenshot({ path: 'outputs/commerce.png' });
  await card(page, 'payments').click();
  await arriveAt(page, 'commerce::payments');
  await readableCards(page);
  await card(page, 'card_processor').click();
  await arriveAt(page, 'card_processor');
  assert.ok(page.url().endsWith('#bean:card_processor'));
  assert.match(await page.locator('#details').innerText(), /Charges a card\.[^]*src\/payments\.rs:\d+:12/);
  assert.match(await page.getByRole('region', { name: 'Needs' }).innerText(), /payment_settings[^]*the only candidate/);
  assert.match(await page.getByRole('region', { name: 'Used by' }).innerText(), /because it is primary/);
  await page.goBack();
  await arriveAt(page, 'commerce::payments');
});

browserTest('the keyboard searches, moves, opens, zooms and goes up', async (page) => {
  await page.goto(pageAddress('commerce'));
  await page.keyboard.type('/CardProcessor');
  await page.keyboard.press('Enter');
  await arriveAt(page, 'card_processor');
  const height = async () => (await card(page, 'card_processor').boundingBox())?.height ?? NaN;
  const before = await height();
  await page.keyboard.press('+');
  assert.ok((await height()) > before);
  for (const key of ['ArrowRight', 'ArrowRight', 'Enter']) await page.keyboard.press(key);
  await arriveAt(page, 'payment_settings');
  await page.keyboard.press('Escape');
  await arriveAt(page, 'commerce::payments');
  await page.keyboard.type('/zzqx');
  await page.getByText('Nothing matches.').waitFor();
});

browserTest('the theme follows the system until it is switched', async (page) => {
  await page.emulateMedia({ colorScheme: 'dark' });
  await page.goto(pageAddress('commerce'));
  const scheme = () => page.evaluate(() => getComputedStyle(document.body).colorScheme);
  assert.equal(await scheme(), 'dark');
  await page.getByRole('button', { name: 'Light theme' }).click();
  assert.equal(await scheme(), 'light');
});

browserTest('every item has an address, and its text stays text', async (page) => {
  for (const application of ['commerce', 'hostile']) {
    await page.goto(`${pageAddress(application)}#%broken`);
    await page.getByText('The link names nothing').waitFor();
    /** @type {Item[]} */
    const nodes = JSON.parse(output(`${application}.json`)).nodes;
    const seen = await page.evaluate(async (ids) => {
      const views = [];
      for (const id of ids) {
        location.hash = encodeURIComponent(id);
        await new Promise((resolve) => addEventListener('hashchange', resolve, { once: true }));
        const elements = document.querySelectorAll('script, img, iframe, a:not([href^="#"])').length;
        views.push({ name: document.querySelector('h1')?.textContent, elements });
      }
      return views;
    }, nodes.map((node) => node.id));
    assert.deepEqual(seen, nodes.map(({ name }) => ({ name, elements: 3 })));
  }
  await page.goto(`${pageAddress('hostile')}#bean:click`);
  await page.locator('.doc', { hasText: '</script><img src=x onerror=alert(1)><!--' }).waitFor();
});

browserTest('a thousand beans start as modules, and every view stays small', async (page) => {
  await page.goto(pageAddress('thousand'));
  assert.equal(await readableCards(page), 101);
  await card(page, 'm50').hover();
  assert.ok((await page.locator('.card.needed').count()) > 0);
  await card(page, 'm50').click();
  await arriveAt(page, 'thousand::m50');
  assert.ok((await readableCards(page)) <= 20);
  await page.getByRole('combobox').fill('b0');
  await page.getByRole('option').first().click();
  await arriveAt(page, 'b0');
  assert.equal(await readableCards(page), 13);
  assert.equal(await page.getByRole('region', { name: 'Used by' }).getByRole('link').count(), 999);
  assert.match(await page.locator('#caption').innerText(), /987 more neighbours/);
});
