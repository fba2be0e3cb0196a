// A 10-item contract for TodoMVC, as data, so that every driver is given the same steps.

/**
 * @typedef {object} Target
 * @property {string} locator As a model would write it.
 * @property {string} css For drivers that have no locators.
 *
 * @typedef {{ do: "goto" | "reload" }
 *   | { do: "click" | "dblclick" | "hover", on: Target }
 *   | { do: "enter", on: Target, text: string }
 *   | { do: "see", css: string, texts: string[] }} Step
 */

/** @type {(title: string, place: number, locator: string, css: string) => Target} */
const inItem = (title, place, locator, css) => ({
  locator: `locator("#todo-list li").filter({ hasText: "${title}" }).${locator}`,
  css: `#todo-list li:nth-child(${place}) ${css}`,
});
/** @type {(text: string) => Step} */
const add = (text) => ({
  do: "enter",
  on: { locator: 'getByPlaceholder("What needs to be done?")', css: "#new-todo" },
  text,
});
/** @type {(locator: string, css: string) => Step} */
const click = (locator, css) => ({ do: "click", on: { locator, css } });
/** @type {(name: string, path: string) => Step} */
const show = (name, path) => click(`getByRole("link", { name: "${name}" })`, `#filters a[href$="/${path}"]`);
/** @type {(css: string, ...texts: string[]) => Step} */
const see = (css, ...texts) => ({ do: "see", css, texts });
/** @type {(...titles: string[]) => Step} */
const listed = (...titles) => see("#todo-list li:not(.hidden) label", ...titles);

/** @type {Step[][]} It leaves the list empty, so it can be run again in the same browser. */
const ITEMS = [
  [{ do: "goto" }, add("Milk"), add("Bread"), add("Eggs"), listed("Milk", "Bread", "Eggs")],
  [add("   "), listed("Milk", "Bread", "Eggs")],
  [{ do: "click", on: inItem("Milk", 1, 'getByRole("checkbox")', ".toggle") }, see("li.completed label", "Milk")],
  [see("#todo-count strong", "2")],
  [
    ...[show("Active", "active"), listed("Bread", "Eggs"), show("Completed", "completed"), listed("Milk")],
    ...[show("All", ""), listed("Milk", "Bread", "Eggs")],
  ],
  [
    { do: "dblclick", on: inItem("Bread", 2, 'getByText("Bread")', "label") },
    {
      do: "enter",
      on: { locator: 'locator("#todo-list").getByRole("textbox")', css: "#todo-list li:nth-child(2) .edit" },
      text: "Rye bread",
    },
    listed("Milk", "Rye bread", "Eggs"),
  ],
  [{ do: "reload" }, listed("Milk", "Rye bread", "Eggs")],
  [
    { do: "hover", on: inItem("Eggs", 3, 'getByText("Eggs")', "label") },
    { do: "click", on: inItem("Eggs", 3, 'locator(".destroy")', ".destroy") },
    listed("Milk", "Rye bread"),
  ],
  [click('locator("#toggle-all")', "#toggle-all"), see("#todo-count strong", "0")],
  [click('getByRole("button", { name: "Clear completed" })', "#clear-completed"), listed()],
];

export const STEPS = ITEMS.flat();

/** What the program ends with when every step has held. */
export const HELD = "the contract holds";

/** Reads again with no pause, which is quicker for Playwright than its own `expect`. */
const SEE = `const see = async (css, texts) => {
  const deadline = Date.now() + 5000;
  while (String(await page.locator(css).allTextContents()) !== String(texts)) {
    if (Date.now() > deadline) throw new Error(css + " never showed " + texts);
  }
};`;

/**
 * The body of an async function of `page`, which harness and Playwright both run as it is.
 * @param {string} url
 */
export function program(url) {
  const statements = STEPS.map((step) => {
    switch (step.do) {
      case "goto":
        return `await page.goto("${url}");`;
      case "reload":
        return "await page.reload();";
      case "enter":
        return `await page.${step.on.locator}.fill("${step.text}");\nawait page.keyboard.press("Enter");`;
      case "see":
        return `await see("${step.css}", ${JSON.stringify(step.texts)});`;
      default:
        return `await page.${step.on.locator}.${step.do}();`;
    }
  });
  return [SEE, ...statements, `return "${HELD}";`].join("\n");
}

/**
 * An expression for the page that is true once it shows these texts.
 * @param {{ css: string, texts: string[] }} step
 */
export const isSeen = ({ css, texts }) =>
  `String([...document.querySelectorAll("${css}")].map((it) => it.textContent)) === "${texts}"`;
