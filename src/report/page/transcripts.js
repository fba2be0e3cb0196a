// Reads, searches and filters the transcripts. They are blocks of data, and only what is open becomes elements.

/**
 * A line of a step's block, as `transcript.rs` writes it.
 * @typedef {"prompt" | "tool" | "prose" | "program" | "result" | "picture"} Piece
 * @typedef {"ran" | "threw" | "interrupted" | "no_call"} End
 * @typedef {{ label: string, end?: End, bill?: string, pieces: [Piece, string][] }} Written
 * @typedef {Written & { id: string }} Entry
 */

/** More entries than this are shown in groups of this many. */
const GROUP = 50;
const MAX_HIGHLIGHTS = 200;
const GIST_CHARS = 160;
const TYPING_PAUSE_MS = 120;
const PIECES = { prompt: "Prompt", tool: "The tool", prose: "Said", program: "Program", result: "Result" };
const ENDS = { ran: "", threw: "threw", interrupted: "broke off", no_call: "no program" };

const steps = /** @type {HTMLDetailsElement[]} */ ([...document.querySelectorAll("details.step")]);
/** @type {Map<Element, Entry[]>} */
const parsed = new Map();
/** The steps whose elements show what the filters now let through. @type {Set<Element>} */
const drawn = new Set();
/** @type {{ pattern: RegExp | null, onlyFailed: boolean }} */
let filter = { pattern: null, onlyFailed: false };

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string} className
 * @param {(Node | string)[]} children
 */
function make(tag, className, ...children) {
  const element = document.createElement(tag);
  element.className = className;
  element.append(...children);
  return element;
}

/** @param {string} id */
const control = (id) => /** @type {HTMLInputElement | null} */ (document.getElementById(id));

/** @param {Entry} entry */
const hasFailed = ({ end }) => end === "threw" || end === "interrupted";

/** @param {Entry} entry */
const texts = ({ pieces }) => pieces.filter(([piece]) => piece !== "picture").map(([, text]) => text);

/** @param {Entry} entry @param {Piece} wanted */
const textOf = ({ pieces }, wanted) => pieces.find(([piece]) => piece === wanted)?.[1] ?? "";

/** @param {Entry} entry */
const errorOf = (entry) =>
  textOf(entry, "result")
    .match(/^line \d+.*/gm)
    ?.at(-1);

/** The entries of a step that the filters let through. @param {Element} step */
function entries(step) {
  let all = parsed.get(step);
  if (!all) {
    const lines = document.getElementById(`${step.id}-data`)?.textContent?.split("\n").filter(Boolean) ?? [];
    all = lines.map((line, index) => ({ ...JSON.parse(line), id: `${step.id}-${index}` }));
    parsed.set(step, all);
  }
  const { pattern, onlyFailed } = filter;
  const matches = (/** @type {Entry} */ entry) => !pattern || texts(entry).some((text) => pattern.test(text));
  return all.filter((entry) => (!onlyFailed || hasFailed(entry)) && matches(entry));
}

/** A text with what is searched for marked. @param {string} text */
function highlighted(text) {
  /** @type {(Node | string)[]} */
  const nodes = [];
  let rest = text;
  for (let count = 0; count < MAX_HIGHLIGHTS; count++) {
    const match = filter.pattern?.exec(rest);
    if (!match) break;
    nodes.push(rest.slice(0, match.index), make("mark", "", match[0]));
    rest = rest.slice(match.index + match[0].length);
  }
  return [...nodes, rest];
}

/** One line that stands for an entry: the match, the error, the program's own steps, or its start. @param {Entry} entry */
function gist(entry) {
  for (const text of filter.pattern ? texts(entry) : []) {
    const at = filter.pattern ? text.search(filter.pattern) : -1;
    if (at < 0) continue;
    const from = Math.max(text.lastIndexOf("\n", at) + 1, at - 24);
    return text.slice(from, from + GIST_CHARS);
  }
  const error = hasFailed(entry) && errorOf(entry);
  const titles = [...textOf(entry, "program").matchAll(/^\s*\/\/ @step (.+)/gm)].map((match) => match[1]).join(" · ");
  const heading = textOf(entry, "prompt").match(/^# Your step: (.+)/m)?.[1];
  return (error || titles || heading || texts(entry).join(" ").trim()).slice(0, GIST_CHARS);
}

/**
 * A section whose inside is made when it is first opened.
 * @param {string} id
 * @param {string} className
 * @param {Node[]} heading
 * @param {() => Node[]} inside
 */
function fold(id, className, heading, inside) {
  const details = make("details", className, make("summary", "", ...heading));
  details.id = id;
  details.addEventListener("toggle", () => details.append(...inside()), { once: true });
  return details;
}

/** A program's lines are numbered, since its errors name them. @param {string} program @param {number} faulty */
const numbered = (program, faulty) =>
  program
    .trimEnd()
    .split("\n")
    .map((line, index) => make("span", index + 1 === faulty ? "faulty" : "", ...highlighted(line), "\n"));

/** @param {[Piece, string]} piece @param {number} faulty The line of the program that threw, if any did. */
function drawPiece([piece, text], faulty) {
  if (piece !== "picture") {
    const inside = piece === "program" ? numbered(text, faulty) : highlighted(text);
    return make("div", `piece of-${piece}`, make("span", "label", PIECES[piece]), make("pre", "", ...inside));
  }
  const picture = document.createElement("run-picture");
  Object.assign(picture.dataset, { name: text, alt: "A screenshot that the agent was shown" });
  return make("div", "piece", make("span", "label", "Picture"), picture);
}

/** @param {Entry} entry */
function drawEntry(entry) {
  const end = entry.end && ENDS[entry.end];
  const flag = end ? [make("b", hasFailed(entry) ? "fail" : "unverified", end), " "] : [];
  const heading = [
    make("span", "label", entry.label),
    make("span", "line", ...flag, ...highlighted(gist(entry))),
    make("span", "tally", entry.bill ?? ""),
  ];
  const faulty = entry.end === "threw" ? Number(errorOf(entry)?.match(/\d+/)) : 0;
  const inside = () => entry.pieces.map((piece) => drawPiece(piece, faulty));
  return fold(entry.id, hasFailed(entry) ? "record threw" : "record", heading, inside);
}

/** Entries, after a button that opens them all, so that a trace can be read straight through. @param {Entry[]} list */
function drawEntries(list) {
  const rows = list.map(drawEntry);
  if (rows.length < 2) return rows;
  const button = make("button", "unfold", "Open or close all");
  button.addEventListener("click", () => {
    const open = rows.some((row) => !row.open);
    for (const row of rows) row.open = open;
  });
  return [button, ...rows];
}

/** @param {Entry[]} group */
function drawGroup(group) {
  const failed = group.filter(hasFailed).length;
  const heading = [
    make("span", "line", `${group[0].label} to ${group[group.length - 1].label}`),
    make("b", "tally fail", failed ? `${failed} failed` : ""),
  ];
  return fold(`${group[0].id}-on`, "record group", heading, () => drawEntries(group));
}

/** @param {HTMLDetailsElement} step */
function draw(step) {
  if (!step.open || step.hidden || drawn.has(step)) return;
  drawn.add(step);
  const shown = entries(step);
  const groups = Array.from({ length: Math.ceil(shown.length / GROUP) }, (_, index) =>
    shown.slice(index * GROUP, (index + 1) * GROUP),
  );
  const rows = groups.length > 1 ? groups.map(drawGroup) : drawEntries(shown);
  step.querySelector(".records")?.replaceChildren(...rows);
}

/**
 * @param {number} count
 * @param {string} one
 * @param {string} many
 */
const counted = (count, one, many) => `${count} ${count === 1 ? one : many}`;

/** @param {string} unfiltered What the line of totals says when no filter is set. */
function applyFilters(unfiltered) {
  const [query, role, chosen] = ["query", "role", "step"].map((id) => control(id)?.value.trim() ?? "");
  const pattern = query ? new RegExp(query.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"), "i") : null;
  filter = { pattern, onlyFailed: control("failed")?.checked ?? false };
  const narrows = Boolean(pattern) || filter.onlyFailed;
  drawn.clear();
  let total = 0;
  for (const step of steps) {
    const isWanted = (!role || step.dataset.role === role) && (!chosen || step.id === chosen);
    const count = isWanted && narrows ? entries(step).length : 0;
    total += count;
    step.hidden = !isWanted || (narrows && count === 0);
    step.querySelector(".matches")?.replaceChildren(count ? counted(count, "match", "matches") : "");
    step.querySelector(".records")?.replaceChildren();
  }
  const shown = steps.filter((step) => !step.hidden);
  for (const step of steps) {
    // What a filter opened, it closes again, so that clearing a search does not leave every step open.
    const opens = !step.hidden && (narrows ? total <= GROUP || step === shown[0] : Boolean(chosen));
    if (opens ? !step.open : "filtered" in step.dataset) {
      step.open = opens;
      step.toggleAttribute("data-filtered", opens);
    }
    draw(step);
  }
  const where = counted(shown.length, "step", "steps");
  const found = narrows ? `${counted(total, "match", "matches")} in ${where}` : role || chosen ? where : unfiltered;
  control("found")?.replaceChildren(shown.length ? found : "Nothing matches");
}

const totals = control("found")?.textContent ?? "";
let typing = 0;
control("filters")?.addEventListener("input", (event) => {
  clearTimeout(typing);
  if (event instanceof InputEvent) typing = setTimeout(applyFilters, TYPING_PAUSE_MS, totals);
  else applyFilters(totals);
});
for (const step of steps) step.addEventListener("toggle", () => draw(step));
