// Mermaid and Graphviz draw each diagram, and what they draw is the text that went in.

import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';

import { browserTest, output } from './browser.js';

/** @typedef {import('playwright-core').Page} Page */

/** The labels of an application's diagram. @param {string} application */
function namesIn(application) {
  /** @type {Item[]} */
  const nodes = JSON.parse(output(`${application}.json`)).nodes;
  const drawn = nodes.filter((node) => node.group !== null && node.kind !== 'setting');
  const groups = nodes.filter((node) => drawn.some((member) => member.group === node.id));
  return [...drawn, ...groups].map((node) => node.name).sort();
}

/** @param {Page} page @param {string} file */
async function mermaidLabels(page, file) {
  await page.evaluate(async (text) => {
    document.body.innerHTML = (await mermaid.render('diagram', text)).svg;
  }, output(file));
  assert.equal(await page.locator('svg a, svg img, svg script, svg em, svg strong, svg b').count(), 0);
  return (await page.locator('.nodeLabel').allTextContents()).sort();
}

browserTest('Mermaid draws the beans and the modules with their names as text', async (page) => {
  await page.addScriptTag({ path: 'node_modules/mermaid/dist/mermaid.min.js' });
  for (const application of ['commerce', 'hostile']) {
    assert.deepEqual(await mermaidLabels(page, `${application}.mmd`), namesIn(application));
    /** @type {{ modules: { id: string }[] }} */
    const { modules } = JSON.parse(output(`${application}.modules.json`));
    const labels = await mermaidLabels(page, `${application}.modules.mmd`);
    assert.notEqual(modules.length, 0);
    for (const { id } of modules) assert.ok(labels.some((label) => label.startsWith(id)), `${id} is not in ${labels}`);
  }
});

browserTest('Graphviz draws the beans with their names as text', async (page) => {
  for (const application of ['commerce', 'hostile']) {
    const drawing = execFileSync('dot', ['-Tsvg'], { input: output(`${application}.dot`), encoding: 'utf8' });
    await page.setContent(drawing);
    assert.deepEqual((await page.locator('text').allTextContents()).sort(), namesIn(application));
  }
});
