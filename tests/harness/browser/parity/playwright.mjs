// Usage: node playwright.mjs BROWSER URL. Prints the outcome of each case in playwright-core.

import { chromium } from "playwright-core";
import { runCases } from "./cases.js";

const [executablePath, baseURL] = process.argv.slice(2);
const browser = await chromium.launch({ executablePath });
const page = await browser.newPage({ baseURL });
console.log(JSON.stringify(await runCases(page)));
await browser.close();
