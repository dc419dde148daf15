// One process, so that Chromium starts once.
import './diagrams.js';
import './page.js';
