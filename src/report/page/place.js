// Refreshes the page of a run at work, and keeps the reader's place: the filters, what is open, the focus and the scroll.

/**
 * @typedef {object} Place
 * @property {[string, string, boolean][]} controls Each one's id, value and tick.
 * @property {[string, boolean][]} sections Each one's id and whether it is open, outer ones first.
 * @property {[string, number] | null} focus The nearest id, and the place among its stops.
 * @property {[number | null, number | null]} caret
 * @property {[string, number] | null} anchor The element that was being read, and how far down the window it was.
 */

const REFRESH_MS = 5000;
/** How long the reader must have been still. */
const STILL_MS = 3000;
const RETRY_MS = 500;
/** A killed harness leaves a page that says it is running. */
const SUSPECT_SILENCE_MINUTES = 20;

const all = (/** @type {string} */ selector) => [...document.querySelectorAll(selector)];
const input = (/** @type {Element | null} */ element) => /** @type {HTMLInputElement} */ (element);

/** All that can have the focus in the element with this id, itself first. @param {string} id */
const stopsIn = (id) => all(`#${CSS.escape(id)}, #${CSS.escape(id)} :is(a, button, summary, [tabindex])`);

/** @returns {Place["focus"]} */
function focused() {
  const element = document.activeElement;
  const id = element?.closest("[id]")?.id;
  return element && id ? [id, stopsIn(id).indexOf(element)] : null;
}

/** What is above the reader may have grown by the next page, so the scroll is kept against an element. */
function anchor() {
  const tops = all("main :is(section, details, article, li)[id]")
    .filter((element) => element.checkVisibility())
    .map((element) => /** @type {[string, number]} */ ([element.id, element.getBoundingClientRect().top]));
  return tops.findLast(([, top]) => top <= innerHeight / 4) ?? null;
}

function remember() {
  const query = input(document.getElementById("query"));
  /** @type {Place} */
  const place = {
    controls: all("input, select").map((control) => [control.id, input(control).value, input(control).checked]),
    sections: all("details[id]").map((section) => [section.id, section.hasAttribute("open")]),
    focus: focused(),
    caret: [query?.selectionStart, query?.selectionEnd],
    anchor: anchor(),
  };
  history.scrollRestoration = place.anchor ? "manual" : "auto";
  history.replaceState(place, "");
}

/**
 * The browser tells of a toggle later, and the inside is needed now.
 * @param {Element | null} section
 * @param {boolean} open
 */
function setOpen(section, open) {
  if (!(section instanceof HTMLDetailsElement)) return;
  section.open = open;
  if (open) section.dispatchEvent(new Event("toggle"));
}

/** @param {Place} place */
async function restore({ controls, sections, focus, caret, anchor }) {
  for (const [id, value, checked] of controls) Object.assign(document.getElementById(id) ?? {}, { value, checked });
  document.getElementById("filters")?.dispatchEvent(new Event("input"));
  for (const [id, open] of sections) setOpen(document.getElementById(id), open);
  input(document.getElementById("query"))?.setSelectionRange(...caret);
  if (focus) input(stopsIn(focus[0])[focus[1]])?.focus({ preventScroll: true });
  history.replaceState(null, "");
  history.scrollRestoration = "auto";
  if (!anchor) return;
  const [id, top] = anchor;
  const align = () => scrollBy(0, (document.getElementById(id)?.getBoundingClientRect().top ?? top) - top);
  align();
  await Promise.allSettled([...document.images].map((image) => image.decode()));
  align();
}

function refreshWhenStill() {
  let due = performance.now() + REFRESH_MS;
  for (const type of ["keydown", "input", "compositionupdate", "pointerdown", "wheel", "touchmove", "scroll"]) {
    addEventListener(type, () => (due = Math.max(due, performance.now() + STILL_MS)), { capture: true, passive: true });
  }
  const isBusy = () =>
    document.hidden ||
    String(getSelection()) !== "" ||
    document.querySelector("dialog[open]") ||
    (CSS.supports("selector(:open)") && document.querySelector("select:open"));
  const timer = setInterval(() => {
    if (performance.now() < due || isBusy()) return;
    clearInterval(timer);
    remember();
    location.reload();
  }, RETRY_MS);
}

function noteSilence() {
  const notice = document.getElementById("silence");
  const minutes = Math.floor((Date.now() - Date.parse(notice?.dataset.since ?? "")) / 60_000);
  if (!notice || minutes < SUSPECT_SILENCE_MINUTES) return;
  notice.textContent = `No news for ${minutes} minutes. “harness status” tells whether the run is still at work.`;
  notice.hidden = false;
}

if (history.state) restore(history.state);
if (document.documentElement.dataset.standing === "running") {
  noteSilence();
  refreshWhenStill();
}
