// Decides whether an element can take input and where, and makes sure that the press lands on it.

import { animatingFor } from "./clock.js";
import { elementAt, encloses, findUp, isVisible, rangeOver } from "./dom.js";
import { exactlyOne } from "./explain.js";
import { layerOf } from "./layout.js";
import { describe, labelsOf } from "./names.js";
import { Fault, nextFrame, real } from "./natives.js";
import { isDisabled } from "./roles.js";
import { activity } from "./work.js";

/** @import { Point, Rect, Step } from "./protocol" */

/** Something that never comes to rest is used where it is after this long. */
const RESTLESS_MS = 700;

/** @param {Element} element @param {string | (() => string)} problem */
export const unusable = (element, problem) =>
  new Fault("notActionable", () => `${describe(element)} ${typeof problem === "string" ? problem : problem()}`);

/** @param {Element} element */
function whyHidden(element) {
  const hider = findUp(element, (at) => real.styleOf(at).display === "none");
  if (hider === element) return "display: none; if it shows on hover, hover over its parent first";
  if (hider) return `${describe(hider)} has display: none`;
  return real.styleOf(element).visibility === "visible" ? "it has no size" : "visibility: hidden";
}

/** @param {Element} element */
export function requireVisible(element) {
  if (!isVisible(element)) throw unusable(element, () => `is not visible (${whyHidden(element)})`);
}

/** The control that a label or a piece of a button stands for. @param {Element} element */
export function controlOf(element) {
  if (element.matches("input, textarea, select") || /** @type {HTMLElement} */ (element).isContentEditable)
    return element;
  const control = element.closest("button, [role=button], [role=checkbox], [role=radio], [role=switch]");
  return control ?? element.closest("label")?.control ?? element;
}

/** @param {Element} element */
export function requireEnabled(element) {
  if (isDisabled(controlOf(element))) throw unusable(element, "is disabled");
}

/** Its place and opacity, which is what a script changes when it brings an element in or out. @param {Element} element */
function poseOf(element) {
  const { x, y, width, height } = element.getBoundingClientRect();
  const faded = findUp(element, (at) => real.styleOf(at).opacity !== "1");
  return [x, y, width, height, faded && real.styleOf(faded).opacity].join();
}

/** Waits for an element to stop moving, which costs nothing when no script animates. @param {Element} element */
export async function comeToRest(element) {
  const stop = real.now() + RESTLESS_MS;
  const isLive = () => animatingFor() !== null || real.now() - activity.lastScroll < 40;
  // An animation that has only just begun may not have moved anything yet.
  const needed = (animatingFor() ?? RESTLESS_MS) < 100 ? 2 : 1;
  for (let still = 0; still < needed && isLive() && real.now() < stop; ) {
    const before = poseOf(element);
    await nextFrame();
    still = poseOf(element) === before ? still + 1 : 0;
  }
  if (!element.isConnected) throw unusable(element, "keeps being replaced");
}

/** @param {Element} element */
function boxesOf(element) {
  const boxes = [...element.getClientRects()];
  return boxes.length ? boxes : [...rangeOver(element).getClientRects()];
}

/** The point to press, if it is in the window. @param {Element} element @param {Point} [position] */
function pointOn(element, position) {
  if (position) {
    const { x, y } = element.getBoundingClientRect();
    const point = { x: x + element.clientLeft + position.x, y: y + element.clientTop + position.y };
    return point.x >= 0 && point.y >= 0 && point.x < innerWidth && point.y < innerHeight ? point : undefined;
  }
  for (const box of boxesOf(element)) {
    const [left, top] = [Math.max(box.left, 0), Math.max(box.top, 0)];
    const [right, bottom] = [Math.min(box.right, innerWidth), Math.min(box.bottom, innerHeight)];
    if (right > left && bottom > top) return { x: (left + right) / 2, y: (top + bottom) / 2 };
  }
}

/** Whether a press on `hit` reaches `element`. @param {Element} element @param {Element | null} hit */
function reaches(element, hit) {
  const target = element.closest("button, [role=button], a, [role=link]") ?? element;
  return encloses(target, hit) || labelsOf(element).some((label) => encloses(label, hit));
}

/** Scrolls no further than needed. @param {Element} element */
export const reveal = (element) => element.scrollIntoView({ block: "nearest", inline: "nearest", behavior: "instant" });

/** Ways to bring a point into view. A sticky header or footer may cover some. @param {Element} element @param {Point} [position] */
function* scrollings(element, position) {
  if (window !== window.top) reveal(element);
  yield;
  for (const block of /** @type {const} */ (["center", "end", "start"])) {
    yield element.scrollIntoView({ block, inline: block, behavior: "instant" });
  }
  if (!position) return;
  for (let at = element.parentElement; at; at = at.parentElement) {
    const { x, y } = element.getBoundingClientRect();
    const frame =
      at === document.scrollingElement ? new DOMRect(0, 0, innerWidth, innerHeight) : at.getBoundingClientRect();
    const [left, top] = [x + position.x - frame.x - frame.width / 2, y + position.y - frame.y - frame.height / 2];
    at.scrollBy({ left, top, behavior: "instant" });
  }
  yield;
}

/** @type {{ element: Element, verdict?: "hit" | "miss" } | undefined} */
let shot;

/**
 * @param {Element} element
 * @param {{ position?: Point, force?: boolean, press?: boolean }} options `press` is false for a hover.
 * @returns {Promise<Point>}
 */
export async function aimAt(element, { position, force, press }) {
  requireVisible(element);
  if (!force) {
    if (press) requireEnabled(element);
    await comeToRest(element);
  }
  /** @type {Element[]} */
  const covers = [];
  for (const _ of scrollings(element, position)) {
    const point = pointOn(element, position);
    if (!point) continue;
    const hit = elementAt(point.x, point.y);
    if (force || reaches(element, hit)) {
      shot = press && !force ? { element } : undefined;
      return point;
    }
    if (hit) covers.push(hit);
  }
  // A sticky header covers it only at some scroll positions, and is then not what is wrong.
  const found = covers.find((cover) => !layerOf(cover)) ?? covers[0];
  if (!found) throw unusable(element, "is outside the window and cannot be scrolled to");
  const deaf = real.styleOf(element).pointerEvents === "none" && encloses(found, element);
  throw unusable(element, () => (deaf ? "has pointer-events: none" : `is covered by ${describe(found)}`));
}

/** Swallows a press that would land elsewhere because the page moved after the aim, so that it can be made again. */
export function guardPresses() {
  /** @param {Event} event */
  const guard = (event) => {
    if (!shot || !event.isTrusted) return;
    const hit = event.composedPath()[0];
    shot.verdict ??= hit instanceof Element && reaches(shot.element, hit) ? "hit" : "miss";
    if (shot.verdict === "hit") return;
    event.preventDefault();
    event.stopImmediatePropagation();
  };
  for (const type of "pointerdown mousedown pointerup mouseup click auxclick dblclick contextmenu".split(" ")) {
    addEventListener(type, guard, { capture: true });
  }
}

/** Lifts the guard. @returns {boolean} Whether it swallowed the press. */
export function takeMiss() {
  const missed = shot?.verdict === "miss";
  shot = undefined;
  return missed;
}

/** @param {Element} element @returns {Rect} */
export function boxOf(element) {
  const { x, y, width, height } = element.getBoundingClientRect();
  return { x, y, width, height };
}

/** Where a frame's own coordinates start in this document, and their scale. @param {Step[]} steps */
export function frameOrigin(steps) {
  const frame = /** @type {HTMLElement} */ (exactlyOne(steps));
  const [box, style] = [boxOf(frame), real.styleOf(frame)];
  const scale = frame.offsetWidth ? box.width / frame.offsetWidth : 1;
  const x = box.x + (frame.clientLeft + Number.parseFloat(style.paddingLeft)) * scale;
  return { x, y: box.y + (frame.clientTop + Number.parseFloat(style.paddingTop)) * scale, scale };
}
