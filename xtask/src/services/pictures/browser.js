// Headless Chromium, in which a page may ask for nothing and report no error.

import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { after, test } from 'node:test';
import { pathToFileURL } from 'node:url';
import { chromium } from 'playwright-core';

const browser = await chromium.launch({
  executablePath: process.env.CHROMIUM ?? execFileSync('which', ['chromium'], { encoding: 'utf8' }).trim(),
  args: ['--disable-gpu', '--disable-quic'],
});
after(() => browser.close());

/** What `spice` printed. @param {string} name */
export function output(name) {
  return readFileSync(`outputs/${name}`, 'utf8');
}

/** @param {string} application */
export function pageAddress(application) {
  return pathToFileURL(`outputs/${application}.html`).href;
}

/** @param {string} name @param {(page: import('playwright-core').Page) => Promise<void>} body */
export function browserTest(name, body) {
  test(name, async () => {
    const page = await browser.newPage({ viewport: { width: 1600, height: 900 }, offline: true });
    page.setDefaultTimeout(60_000);
    /** @type {string[]} */
    const faults = [];
    page.on('request', (request) => request.isNavigationRequest() && request.url().startsWith('file:') || faults.push(request.url()));
    page.on('console', (message) => message.type() === 'error' && faults.push(message.text()));
    page.on('pageerror', (error) => faults.push(String(error)));
    await body(page);
    await page.close();
    assert.deepEqual(faults, []);
  });
}
