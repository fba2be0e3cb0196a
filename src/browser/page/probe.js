// For the `dead_control` sensor: which controls to try, and whether a click on one changed anything.

import { playback } from "./audio.js";
import { cluesOf } from "./clues.js";
import { parentOf, queryDeep, shadowRootsIn } from "./dom.js";
import { controlsIn } from "./explain.js";
import { describe } from "./names.js";
import { intercept, overhear } from "./natives.js";
import { ariaFlag, checkedState, isDisabled, isSelected, roleOf } from "./roles.js";
import { activity } from "./work.js";

/** @import { Step } from "./protocol" */

const PROBED = "a, button, input, summary, [role]";

/** Whether a click on it should do something as things stand. @param {Element} element */
function shouldReact(element) {
  const isChosen = isSelected(element) || ariaFlag(element, "pressed") || element.hasAttribute("aria-current");
  if (isChosen || isDisabled(element) || (roleOf(element) === "radio" && checkedState(element))) return false;
  // A real link leads somewhere, or to the page that is already open.
  if (element instanceof HTMLAnchorElement && element.href)
    return /^(#?|javascript:.*)$/.test(element.getAttribute("href") ?? "");
  return /^(button|tab|switch|checkbox|radio|menuitem)$/.test(roleOf(element));
}

/** The controls to try, one of each name, each with a neighbour that may give it something to do. */
export function controlsToProbe() {
  const all = queryDeep(document, PROBED);
  /** @param {Element} element @returns {Step[]} */
  const stepsTo = (element) => [
    { by: "css", css: PROBED },
    { by: "nth", index: all.indexOf(element) },
  ];
  const controls = controlsIn(document).filter(shouldReact).slice(0, 500);
  return [...Map.groupBy(controls, describe)].slice(0, 40).map(([element, [control]]) => {
    /** @type {Element | undefined} */
    let neighbour;
    for (let at = parentOf(control), depth = 0; at && !neighbour && depth < 3; at = parentOf(at), depth++) {
      neighbour = controls.find((other) => other !== control && at?.contains(other));
    }
    return { element, locator: stepsTo(control), neighbour: neighbour && stepsTo(neighbour), clues: cluesOf(control) };
  });
}

/** Calls and events that have an effect outside the document. @type {number | undefined} */
let outsideEffects;

function countOutsideEffects() {
  const count = () => {
    outsideEffects = (outsideEffects ?? 0) + 1;
  };
  /** @type {[object | undefined, string[]][]} */
  const methods = [
    [globalThis, ["print", "open", "scrollTo"]],
    [WebSocket.prototype, ["send"]],
    [Worker.prototype, ["postMessage"]],
    [Storage.prototype, ["setItem", "removeItem", "clear"]],
    [Document.prototype, ["execCommand"]],
    [
      Element.prototype,
      ["requestFullscreen", "requestPointerLock", "scrollIntoView", "scrollTo", "scrollBy", "animate"],
    ],
    [HTMLElement.prototype, ["click", "focus"]],
    [HTMLMediaElement.prototype, ["play", "pause"]],
    [AudioContext.prototype, ["resume", "suspend"]],
    [globalThis.SpeechSynthesis?.prototype, ["speak"]],
  ];
  for (const [owner, names] of methods) {
    for (const name of names) {
      intercept(owner, name, (proceed) => {
        count();
        return proceed();
      });
    }
  }
  overhear(["invalid", "change", "reset", "toggle", "volumechange"], count);
  count();
}

/** All that a click could change, apart from the pixels of a canvas. */
export function fingerprint() {
  if (outsideEffects === undefined) countOutsideEffects();
  const fields = queryDeep(document, "input, textarea, select").map((field) => Reflect.get(field, "value"));
  const markup = [document.documentElement, ...shadowRootsIn(document)].map((root) => root.innerHTML);
  const root = [...document.documentElement.attributes].map(({ value }) => value);
  const counts = [outsideEffects, activity.operations, playback.starts, performance.timeOrigin, scrollX, scrollY];
  const text = [location.href.replace(/#$/, ""), document.cookie, root, markup, fields, counts].join();
  let hash = 0;
  for (let at = 0; at < text.length; at++) hash = Math.imul(hash ^ text.charCodeAt(at), 16777619);
  return { hash, hasCanvas: queryDeep(document, "canvas, iframe").length > 0 };
}
