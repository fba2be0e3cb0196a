// Every host call, as program text. `n` is the size of the job: the rows on the page, the files in the project, the
// lines of a text.

/**
 * @typedef {object} HostCall
 * @property {string} name
 * @property {string} call An expression, which alone is timed.
 * @property {string} [holds] An expression that is true afterwards. It may use the call's `result`. An assertion needs none.
 * @property {RegExp} [prints] What the output shows of a call that a program cannot verify.
 * @property {string} [before]
 * @property {string} [after]
 */

/** @type {(name: string, call: string, holds: string, around?: { before?: string, after?: string }) => HostCall} */
const it = (name, call, holds, around) => ({ name, call, holds, ...around });

/** @type {(name: string, call: string, event: string) => HostCall} */
const input = (name, call, event) =>
  it(name, call, `page.evaluate(() => logged.has("${event}"))`, {
    before: "page.mouse.move(1, 1); page.evaluate(() => logged.clear())",
  });

const TEXT = '"A line of some length, as code has.\\n".repeat(n)';
const WRITE = { before: `fs.write("scratch.txt", ${TEXT} + "The end")` };
const SAVE = 'page.getByRole("button", { name: "Save" })';
const [NAME, URGENT, CANVAS] = ['page.getByLabel("Name")', 'page.getByLabel("Urgent")', 'page.locator("canvas")'];
const LAST_RULE = '[...tree.walk({ glob: "long.css" })].at(-1)';
const NEW_SHEET = { before: 'fs.write("long.css", ".a { top: 0 }\\n".repeat(n))' };
const HOLD_RULE = { before: `${NEW_SHEET.before}; store.id = ${LAST_RULE}.id` };

const FILES = [
  it("store", `(store.text = ${TEXT})`, "store.text.length > n", { after: "delete store.text" }),
  it("fs.write", `fs.write("scratch.txt", ${TEXT})`, 'fs.read("scratch.txt").length > n'),
  it("fs.read", 'fs.read("scratch.txt").endsWith("The end")', "result", WRITE),
  it("fs.edit", 'fs.edit("scratch.txt", "The end", "Fin")', 'fs.read("scratch.txt").endsWith("Fin")', WRITE),
  it("fs.exists", 'fs.exists("index.html")', "result"),
  it("fs.remove", 'fs.remove("scratch.txt")', '!fs.exists("scratch.txt")', WRITE),
  it("fs.list", 'fs.list("src/**").length', "result === n"),
  it("fs.grep", 'fs.grep("Theme 2\\"", "src/**").length', "result === 1"),
  it("sh", 'sh("seq " + n).stdout.trim().endsWith(n)', "result"),
  it("tree.walk", '[...tree.walk({ glob: "src/**" })].length', "result > n"),
  it("tree.get", "tree.get(store.id).name", 'result === ".a"', HOLD_RULE),
  it("tree.patch", 'tree.patch(store.id, { top: "1px" })', 'fs.read("long.css").includes("1px")', HOLD_RULE),
  it("tree.insert", 'tree.insert(".b", { parent: "long.css" }).name', `${LAST_RULE}.name === ".b"`, NEW_SHEET),
  it("tree.remove", "tree.remove(store.id)", 'fs.read("long.css").split(".a").length === n', HOLD_RULE),
];

const APP = [
  it("app.restart", "app.restart()", 'http.get("/").status === 200'),
  it("app.url", "app.url()", 'result.startsWith("http")'),
  it("app.logs", "app.logs()", 'result.includes("Serving")'),
  it("http.get", 'http.get("/orders").json.length', "result === n"),
  ...["post", "put", "patch", "delete"].map((method) =>
    it(`http.${method}`, `http.${method}("/", { body: ${TEXT} }).text.length`, "result > n"),
  ),
  it("db.query", 'db.query("select * from orders").length', "result === n", { before: `sh("python3 seed.py " + n)` }),
];

const FINDERS = [
  ["locator", 'locator("tr", { hasText: "Order " + (n - 1) })'],
  ["getByRole", 'getByRole("button", { name: "Open " + (n - 1) })'],
  ["getByText", 'getByText("Order " + (n - 1))'],
  ["getByLabel", 'getByLabel("Name")'],
  ["getByPlaceholder", 'getByPlaceholder("Your name")'],
  ["getByTestId", 'getByTestId("last")'],
  ["frameLocator", 'frameLocator("iframe").getByText("Inside")'],
  ["filter", 'getByRole("row").filter({ has: page.getByText("Order " + (n - 1)) })'],
  ["closest", 'getByText("Order " + (n - 1)).closest()'],
  ["first, last, nth", 'getByRole("row").last().getByRole("cell").nth(3).getByRole("button").first()'],
].map(([name, finder]) => it(`${name} + count`, `page.${finder}.count()`, "result === 1"));

const READS = [
  it("all", 'page.locator("tbody tr").all().length', "result === n"),
  it("allTextContents", 'page.locator("tbody tr").allTextContents().length', "result === n"),
  it("textContent", `${SAVE}.textContent()`, 'result === "Save"'),
  it("isVisible", `${SAVE}.isVisible()`, "result"),
  it("isEnabled", `${SAVE}.isEnabled()`, "result"),
  it("inputValue", 'page.getByLabel("Size").inputValue()', 'result === "Small"'),
  it("getAttribute", `${SAVE}.getAttribute("id")`, 'result === "save"'),
  it("boundingBox", `${CANVAS}.boundingBox()`, "result.width === 100"),
  it("pixel", `${CANVAS}.pixel({ x: 5, y: 5 })`, 'result === "#ff0000"'),
  it("pixels", `${CANVAS}.pixels().count("#ff0000")`, "result > 4000"),
  it("source", `${SAVE}.source()[0].path`, 'result === "index.html"'),
  it("snapshot", "page.snapshot()", 'result.includes("Order 0")'),
  it("audit", "page.audit().map((lead) => lead.sensor)", "/contrast/.test(result)"),
  it("evaluate", 'page.evaluate(() => document.querySelectorAll("tbody tr").length)', "result === n"),
  it("url, title", "page.url() + page.title()", 'result.endsWith("Workshop")'),
  { name: "expect(locator)", call: 'expect(page.getByRole("row")).toHaveCount(n + 1)' },
  { name: "expect(page)", call: 'expect(page).toHaveTitle("Workshop")' },
  { name: "expect.poll", call: 'expect.poll(() => page.locator("tbody tr").count()).toBe(n)' },
  { name: "screenshot", call: "page.screenshot()", prints: /\[screenshot/ },
];

const INPUTS = [
  input("click", `${SAVE}.click()`, "click"),
  input("dblclick", `${SAVE}.dblclick()`, "dblclick"),
  input("hover", `${SAVE}.hover()`, "mouseover"),
  input("press", `${NAME}.press("a")`, "keydown"),
  input("drag", `${CANVAS}.drag([{ x: 5, y: 5 }, { x: 50, y: 20 }])`, "mouseup"),
  input("dragTo", 'page.locator("#card").dragTo(page.locator("#bin"))', "drop"),
  input("keyboard.press", 'page.keyboard.press("a")', "keyup"),
  input("keyboard.down, up", '[page.keyboard.down("a"), page.keyboard.up("a")]', "keyup"),
  input("keyboard.hold, 20 ms", 'page.keyboard.hold("a", 20)', "keyup"),
  input("mouse.click", "page.mouse.click(600, 30)", "click"),
  input("mouse.move, down, up", "[page.mouse.move(600, 30), page.mouse.down(), page.mouse.up()]", "mouseup"),
  input("mouse.wheel", "page.mouse.wheel(0, -10)", "wheel"),
  it("fill", `${NAME}.fill("a".repeat(n))`, `${NAME}.inputValue().length === n`, { before: `${NAME}.fill("")` }),
  it("keyboard.type", 'page.keyboard.type("Hello")', `${NAME}.inputValue() === "Hello"`, {
    before: `${NAME}.fill("")`,
  }),
  it("check", `${URGENT}.check()`, 'page.locator("input:checked").count() === 1', { before: `${URGENT}.uncheck()` }),
  it("uncheck", `${URGENT}.uncheck()`, 'page.locator("input:checked").count() === 0', { before: `${URGENT}.check()` }),
  it(
    "selectOption",
    'page.getByLabel("Size").selectOption("Large")',
    'page.getByLabel("Size").inputValue() === "Large"',
  ),
  it(
    "setInputFiles",
    `page.getByLabel("Upload").setInputFiles({ name: "a.txt", text: ${TEXT} })`,
    'page.getByLabel("Upload").inputValue().endsWith("a.txt")',
  ),
];

const LOADED = 'page.locator("tbody tr").count() === n';
const PAGE = [
  it(
    "onNextDialog + click + dialogs",
    '[page.onNextDialog({ accept: false }), page.getByText("Ask").click(), page.dialogs()]',
    'page.getByTestId("last").textContent() === "false"',
  ),
  it(
    "click + downloads",
    '[page.getByText("Download").click(), page.downloads().at(-1).text()]',
    'result[1] === "orders"',
  ),
  it("audio, 50 ms", "page.audio(50)", "!result.silent", { before: 'page.getByText("Beep").click()' }),
  it(
    "clock.pause, runFor, resume",
    "[page.clock.pause(), page.clock.runFor(n), page.clock.resume()]",
    "page.evaluate(() => rang)",
    {
      before: "page.evaluate((n) => { window.rang = false; setTimeout(() => { rang = true }, n) }, n)",
    },
  ),
  it(
    "clock.setSystemTime",
    'page.clock.setSystemTime("2031-06-01T00:00:00Z")',
    "page.evaluate(() => new Date().getFullYear()) === 2031",
  ),
  it(
    "setViewportSize",
    "page.setViewportSize({ width: 1000, height: 700 })",
    "page.evaluate(() => innerWidth) === 1000",
    {
      before: "page.setViewportSize({ width: 1280, height: 720 })",
    },
  ),
  it("goBack", "page.goBack()", '!page.url().includes("#")', { before: 'page.getByText("More").click()' }),
  it("reload", "page.reload()", LOADED),
  it("goto", 'page.goto("/")', LOADED),
];

const CHECK = `check("named", { act() { ${NAME}.fill("Ada"); ${SAVE}.click(); page.getByText("Ask").click() }, assert() { expect(page.getByTestId("last")).toHaveText("true") } })`;
const EVIDENCE = [
  it("check(item, steps)", `${CHECK}.status`, 'result === "pass"'),
  it("checks.run", "checks.run()[0].status", 'result === "pass"'),
  it("fixture", 'fixture("rows")', "result === n", {
    before: 'fixture("rows", () => page.locator("tbody tr").count())',
  }),
  it(
    "finding, retract",
    '[store.id = finding({ summary: "Slow.", blocking: false }), retract(store.id, "It is not.")]',
    "result[0]",
  ),
];

/** The calls that each role is timed on, in an order in which none disturbs the next. */
export const HOST_CALLS = {
  generator: [...FILES, ...APP, ...FINDERS, ...READS, ...INPUTS, ...PAGE],
  evaluator: EVIDENCE,
};
