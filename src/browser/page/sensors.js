// Runs the sensors that look at the page as it is.

import { playback } from "./audio.js";
import { cluesOf } from "./clues.js";
import { lowContrasts } from "./contrast.js";
import { isVisible, NEVER_SHOWN, queryDeep, renderedChildren, shorten } from "./dom.js";
import { controlsIn } from "./explain.js";
import { hasBackground, overflows, overlaps } from "./layout.js";
import { describe, nameOf } from "./names.js";
import { delay, real } from "./natives.js";
import { roleOf } from "./roles.js";

/** @import { Lead } from "./layout.js" */
/** @import { Sighting } from "./protocol" */

const MOST_LEADS = 10;

/** Whether anything in it is drawn: text, a picture, a control, or a painted box that is less than a backdrop. @param {Node} node @returns {boolean} */
function showsSomething(node) {
  if (node instanceof Text)
    return (
      node.data.trim() !== "" && isVisible(node) && !!node.parentElement?.checkVisibility({ visibilityProperty: true })
    );
  if (!(node instanceof Element) || NEVER_SHOWN.has(node.localName) || real.styleOf(node).display === "none")
    return false;
  if (node.matches("img, svg, canvas, video, iframe, embed, object, input, button, select, textarea"))
    return isVisible(node);
  if ([...renderedChildren(node)].some(showsSomething)) return true;
  const { width, height } = node.getBoundingClientRect();
  const isShape =
    node !== document.body && width > 4 && height > 4 && width < document.documentElement.clientWidth * 0.9;
  return isShape && (hasBackground(node) || real.styleOf(node).borderTopWidth !== "0px");
}

/** Whether the page shows nothing. */
export function isBlank() {
  const root = document.body ?? document.documentElement;
  return !root || !showsSomething(root);
}

/** @returns {Lead[]} */
const unnamedControls = () =>
  controlsIn(document)
    .filter((element) => !nameOf(element) && !element.getAttribute("placeholder") && roleOf(element) !== "listbox")
    .map((element) => ({ element, message: "it has no accessible name" }));

/** @param {string[]} origins @returns {Lead[]} */
const brokenImages = (origins) =>
  queryDeep(document, "img[src]").flatMap((element) => {
    const { complete, naturalWidth, currentSrc } = /** @type {HTMLImageElement} */ (element);
    const isOwn = currentSrc.startsWith("data:") || origins.includes(URL.parse(currentSrc)?.origin ?? "");
    const isBroken = complete && naturalWidth === 0 && isOwn && element.checkVisibility();
    return isBroken
      ? { element, message: `${shorten(currentSrc.replace(location.origin, ""), 100)} did not load` }
      : [];
  });

/** @returns {Promise<Sighting[]>} */
async function silentAudio() {
  while (playback.starts && !playback.heard && real.now() - playback.lastStart < 1500) await delay(50);
  if (!playback.starts || playback.heard) return [];
  const why = playback.suspended ? ": its AudioContext is suspended, and must be resumed in a user's gesture" : "";
  return [{ sensor: "silent_audio", message: `audio was started and nothing reached the speakers${why}` }];
}

/** @param {string[]} sensors @param {string[]} origins The app's own. @returns {Promise<Sighting[]>} */
export async function audit(sensors, origins) {
  /** @type {Record<string, () => Lead[]>} */
  const finders = {
    overflow: overflows,
    overlap: overlaps,
    contrast: lowContrasts,
    unnamed_control: unnamedControls,
    broken_image: () => brokenImages(origins),
  };
  const sightings = sensors.flatMap((sensor) => {
    const groups = Map.groupBy(finders[sensor]?.() ?? [], ({ element, message }) => describe(element) + message);
    return [...groups.values()].slice(0, MOST_LEADS).map(([{ element, message }, ...alike]) => ({
      sensor,
      message: alike.length ? `${message} (and ${alike.length} more like it)` : message,
      element: describe(element),
      clues: cluesOf(element),
    }));
  });
  return [...sightings, ...(sensors.includes("silent_audio") ? await silentAudio() : [])];
}

/** The addresses that the page links to. */
export const linksOnPage = () =>
  queryDeep(document, "a[href]:not([download])").flatMap((link) =>
    link instanceof HTMLAnchorElement ? link.href : [],
  );
