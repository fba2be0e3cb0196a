// What a reader must find on the page of each run in `mod.rs`.

import { deepEqual, equal, ok } from "node:assert/strict";

/** @typedef {import("playwright-core").Page} Page */

/** @param {Page} page @param {string} selector */
const texts = async (page, selector) =>
  (await page.locator(selector).allTextContents()).map((text) => text.replace(/\s+/g, " ").trim());

/** Asserts that something that can be seen holds each text. @param {Page} page @param {string} selector @param {string[]} wanted */
async function shows(page, selector, ...wanted) {
  for (const hasText of wanted) await page.locator(selector).filter({ hasText, visible: true }).first().waitFor();
}

/** Asserts that a picture is there and can be decoded. @param {Page} page @param {string} selector */
const pictured = (page, selector) =>
  page
    .locator(`${selector} img`)
    .first()
    .evaluate((/** @type {HTMLImageElement} */ image) => image.decode());

/** Opens every section, and those that opening makes. @param {Page} page */
async function openAll(page) {
  const open = () =>
    page.locator("details:not([open])").evaluateAll(async (all) => {
      const toggled = all.map((it) => new Promise((done) => it.addEventListener("toggle", done)));
      for (const it of all) it.setAttribute("open", "");
      return (await Promise.all(toggled)).length;
    });
  while (await open());
}

/** @param {Page} page */
async function fitsAPhone(page) {
  await page.setViewportSize({ width: 360, height: 740 });
  await openAll(page);
  equal(await page.evaluate(() => document.documentElement.scrollWidth), 360);
}

/** @param {Page} page */
export async function passed(page) {
  equal(await page.title(), "Passed: Counter");
  await pictured(page, ".specimen");
  for (const selector of [".stamp", ".specimen"]) {
    const box = await page.locator(selector).boundingBox();
    ok(box && box.y + box.height < 720, `${selector} is not on the first screen`);
  }
  await shows(page, "header", "2 of 2 items shown to hold");
  deepEqual(await texts(page, "#items h3"), ["Sprint 1 Adding 1 of 1 passed", "Sprint 2 Resetting 1 of 1 passed"]);

  await page.locator("#item-reset > summary").press("Enter");
  await shows(page, "#item-reset", 'toHaveText("0")', 'received "1"', "failed its knockout");
  await pictured(page, "#item-reset");
  await page.locator("#item-reset button").first().press("Enter");
  await pictured(page, "dialog[open]");
  await page.keyboard.press("Escape");

  deepEqual(await texts(page, "#score-quality circle > title"), ["8", "8", "8"]);
  deepEqual((await texts(page, "#spend tbody tr:first-child td")).slice(1), ["$2.50", "2", "1.5k", "0%", "1.0k"]);

  await page.locator("#sprint-2 > summary").click();
  await page.locator("#sprint-2 .file > summary").click();
  await shows(page, "#sprint-2 .added", '"#reset").onclick');
  await shows(page, "#sprint-2 .removed", '"#reset").onfocus_');

  await page.keyboard.press("/");
  await page.keyboard.type("MISSING-needle.txt");
  await shows(page, "#found", "1 match in 1 step");
  await page.locator(".record > summary").click();
  await shows(page, ".of-program .faulty mark", "missing-needle.txt");
  await page.getByRole("searchbox").fill("");
  await page.getByRole("combobox", { name: "Role" }).selectOption("evaluator");
  await shows(page, "#found", "5 steps");
  await page.getByLabel("Only failed programs").check();
  await shows(page, "#found", "Nothing matches");
  await page.getByLabel("Only failed programs").uncheck();
  await page.locator(".step:visible > summary").first().click();
  await page.getByRole("button", { name: "Open or close all" }).press("Enter");
  await shows(page, ".of-program", "agree: true");
  await shows(page, "nav [aria-current]", "Transcripts");

  const paper = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
  const light = await paper();
  await page.emulateMedia({ colorScheme: "dark" });
  ok((await paper()) !== light);
  await fitsAPhone(page);
}

/** @param {Page} page */
export async function paused(page) {
  await shows(page, "header", "paused", "no final verdict", "the spec is ready for review");
}

/** @param {Page} page @param {string} markup */
export async function failed(page, markup) {
  equal(await page.title(), `Failed: ${markup}`);
  await page.locator(".obstacles a").first().press("Enter");
  await shows(page, "#item-add .trials", 'received "0"');
  await shows(page, "#findings", "Blocking", "open");

  await fitsAPhone(page);
  const places = ["h1", "#item-add", "#findings", "#score-quality", "#observations", "#spec", ".patch", "#steering"];
  for (const selector of [...places, ".threw .of-result"]) await shows(page, selector, markup);
  await shows(page, ".file", "<img class=leak>.txt");
  equal(await page.locator(".leak").count(), 0);
}

/** @param {Page} page */
export async function design(page) {
  await shows(page, "header", "round 2 of 3 was the best");
  deepEqual(await texts(page, ".gallery h3"), ["Round 1 failed", "Round 2 Best passed", "Round 3 failed"]);
  for (const round of [1, 2]) await pictured(page, `#design-${round}`);
  const [lead, first, best] = await Promise.all(
    [".specimen", "#design-1", "#design-2"].map((it) => page.locator(`${it} img`).first().getAttribute("src")),
  );
  ok(lead === best && lead !== first);
  deepEqual(await texts(page, "#score-quality circle > title"), ["5", "8"]);
  await fitsAPhone(page);
  await shows(page, "#design-2", "Round 2 preferred", "Bolder.");
  await shows(page, "#design-3", "crash is not defined");
}

/** @param {Page} page */
export async function evaluation(page) {
  await shows(page, "header", "evaluation report", "failed", "no_broken_images");
  await shows(page, "#score-no_broken_images", "gone.png");
  await pictured(page, ".specimen");
}

/** @param {Page} page */
export async function running(page) {
  /** Whether the page has been replaced, or has saved its place to be, within ten seconds of its own time. */
  const refreshes = async () => {
    await page.evaluate(() => document.body.classList.add("old"));
    await page.clock.runFor(10_000);
    return page.evaluate(() => history.state !== null || !document.body.matches(".old"));
  };
  await shows(page, ".stamp", "running");
  await page.getByRole("searchbox").fill("counter");
  await page.locator(".record > summary").first().press("Enter");
  await page.locator("nav a").last().focus();
  const opened = await page.locator(".record[open]").getAttribute("id");
  console.log("placed");

  while (!(await page.locator(".stamp.unverified").count())) {
    const loaded = page.waitForEvent("load");
    // The page may be gone before it can answer.
    await refreshes().catch(() => true);
    await loaded;
  }

  await shows(page, `#${opened} mark`, "counter");
  equal(await page.getByRole("searchbox").inputValue(), "counter");
  equal(await page.evaluate(() => document.activeElement?.getAttribute("href")), "#transcripts");
  await pictured(page, ".specimen");
  equal(await refreshes(), false);
}

/** @param {Page} page */
export async function stopped(page) {
  await shows(page, "header", "stopped at plan", "harness resume");
}
