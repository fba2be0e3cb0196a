// Usage: node reader.mjs BROWSER PAGE READING MARKUP. Opens a report from the disk and holds it to one reading.

import { deepEqual } from "node:assert/strict";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";
import * as readings from "./readings.mjs";

const [executablePath, file, reading, markup] = process.argv.slice(2);
const address = pathToFileURL(file).href;
const browser = await chromium.launch({ executablePath });
const page = await browser.newPage();

/** @type {string[]} */
const complaints = [];
page.on("pageerror", (error) => complaints.push(error.message));
page.on("console", (message) => complaints.push(message.text()));
page.on("request", (request) => request.url() === address || complaints.push(`It asked for ${request.url()}`));

await page.clock.install();
await page.goto(address);
await new Map(Object.entries(readings)).get(reading)(page, markup);
deepEqual(complaints, []);
await browser.close();
