// Checks of a to-do app, in statements that harness and Playwright Test both run as they are.

import { folder } from "./folders.js";
import { times } from "./measure.js";

const TITLES = 'page.locator("#todo-list li label")';

/** @param {string} title */
const add = (title) => [`page.getByPlaceholder("What needs to be done?").fill("${title}")`, ENTER];
/** @param {string} title */
const item = (title) => `page.locator("#todo-list li").filter({ hasText: "${title}" })`;
/** @param {string} title */
const tick = (title) => `${item(title)}.getByRole("checkbox").click()`;
/** @param {string[]} titles */
const shows = (...titles) => [`expect(${TITLES}).toHaveText(${JSON.stringify(titles)})`];
const ENTER = 'page.keyboard.press("Enter")';

/** @type {((a: string, b: string) => { behavior: string, arrange: string[], act: string[], assert: string[] })[]} */
const KINDS = [
  (a, b) => ({ behavior: `Adding ${b} lists it last.`, arrange: add(a), act: add(b), assert: shows(a, b) }),
  (a, b) => ({
    behavior: `Ticking ${a} lowers the count.`,
    arrange: [...add(a), ...add(b)],
    act: [tick(a)],
    assert: ['expect(page.locator("#todo-count strong")).toHaveText("1")'],
  }),
  (a, b) => ({
    behavior: `Active hides ${a} once it is done.`,
    arrange: [...add(a), ...add(b), tick(a)],
    act: ['page.getByRole("link", { name: "Active" }).click()'],
    assert: shows(b),
  }),
  (a, b) => ({
    behavior: `${a} can be renamed.`,
    arrange: [...add(a), `page.getByText("${a}").dblclick()`],
    act: [`page.locator("#todo-list").getByRole("textbox").fill("${b}")`, ENTER],
    assert: shows(b),
  }),
  (a, b) => ({
    behavior: `${a} can be deleted.`,
    arrange: [...add(a), ...add(b)],
    act: [`${item(a)}.hover()`, `${item(a)}.locator(".destroy").click()`],
    assert: shows(b),
  }),
];

/** @param {string[]} statements */
const body = (statements) => statements.map((statement) => `await ${statement};`).join(" ");

/**
 * Each has its `source` as a call of `check`, and its `test` for Playwright.
 * @param {number} count
 */
export function todoChecks(count) {
  return times(count, (n) => {
    const [id, { behavior, ...steps }] = [`item-${n}`, KINDS[n % KINDS.length](`Milk ${n}`, `Bread ${n}`)];
    const phases = Object.entries(steps).map(([phase, statements]) => `  ${phase}() { ${statements.join("; ")}; },\n`);
    const all = ['page.goto("/")', ...Object.values(steps).flat()];
    const test = `test("${id}", async ({ page }) => { ${body(all)} });\n`;
    return { id, behavior, test, source: `check("${id}", {\n${phases.join("")}});\n` };
  });
}

/**
 * A folder with that many saved checks, as a clone of a run has them.
 * @param {number} count
 */
export function savedChecks(count) {
  const files = todoChecks(count).map(({ id, behavior, source }) => [
    `checks/${id}.js`,
    `// item: ${id}\n// behavior: ${behavior}\n// date: 2027-01-01T12:00:00Z\n\n${source}`,
  ]);
  return folder({ "sprints/01/contract.md": "", ...Object.fromEntries(files) });
}
