// Waits until the page has finished reacting, and no longer.
//
// Input waits only for what follows at once. Short timers and animations are left until something needs their outcome,
// so that an assertion can still see "Saving…", and are then skipped instead of slept through where that is safe.

import { isSounding } from "./audio.js";
import { animatingFor, hasTimer, skipAhead, untilNextTimer } from "./clock.js";
import { delay, idle, nextFrame, real } from "./natives.js";
import { activity, isOperating, operationEnded } from "./work.js";

/** @import { Depth } from "./protocol" */

/** The longest timer, and the oldest request, that each depth waits for. */
const PATIENCE = {
  input: { timer: 20, operation: 1000 },
  action: { timer: 500, operation: 3000 },
  reading: { timer: 500, operation: 3000 },
};
/** Animations that end within this time are transitions between states. Longer ones are content. */
const TRANSITION_MS = 1000;
/** Page time that the consequences of one input may take, however they chain. */
const HORIZON_MS = 1500;
const OVERLAYS = "dialog, [role=dialog], [role=alertdialog], [role=menu], [role=listbox]";
const PAINT_ONLY = /color|shadow|^fill|^stroke|^outline|^background|^filter/;

let spent = { input: 0, ms: 0 };

/** Page time that may still be spent on the last input. */
function horizonLeft() {
  if (spent.input !== activity.lastInput) spent = { input: activity.lastInput, ms: 0 };
  return HORIZON_MS - spent.ms;
}

/** @param {Animation} animation */
function isTransition(animation) {
  if (animation.playState !== "running" || animation.playbackRate <= 0) return false;
  const { endTime, localTime } = animation.effect?.getComputedTiming() ?? {};
  return typeof endTime === "number" && endTime - Number(localTime) <= TRANSITION_MS;
}

/** Ends the transitions under way. @returns {boolean} Whether the app may be waiting to hear of one. */
function finishTransitions() {
  const transitions = document.getAnimations().filter(isTransition);
  for (const transition of transitions) transition.finish();
  return transitions.some((one) => !(one instanceof CSSTransition && PAINT_ONLY.test(one.transitionProperty)));
}

/** Ends the transitions of dialogs and menus, since one that is on its way out would pass for open. */
export async function finishOverlays() {
  const isOfOverlay = (/** @type {Animation} */ { effect }) =>
    effect instanceof KeyframeEffect && effect.target?.matches(OVERLAYS);
  const transitions = document.getAnimations().filter(isOfOverlay).filter(isTransition);
  if (!transitions.length) return;
  for (const transition of transitions) transition.finish();
  await nextFrame();
  await drain();
}

/** Gets to the next timer. A page that draws, sounds or waits for an answer would notice a jump. */
async function reachNextTimer() {
  const wait = untilNextTimer();
  const maySkip = wait > 2 && animatingFor() === null && !isSounding() && !isOperating(Number.POSITIVE_INFINITY);
  const step = maySkip ? wait : Math.min(wait, 20);
  const began = real.now();
  if (maySkip) skipAhead(wait);
  await delay(maySkip ? 0 : Math.ceil(step));
  // Short steps count for what they took, or a fast interval would use up the horizon long before its time.
  spent.ms += maySkip ? Math.max(step, 4) : Math.min(real.now() - began, Math.max(step, 4));
}

/** Whether a script changes the document in the next two frames. */
async function keepsMoving() {
  let moved = false;
  const observer = new MutationObserver(() => {
    moved = true;
  });
  observer.observe(document, { subtree: true, attributes: true, childList: true, characterData: true });
  await nextFrame();
  await nextFrame();
  observer.disconnect();
  return moved;
}

/**
 * Moves one piece of unfinished work along.
 * @param {Depth} depth
 * @returns {Promise<boolean>} Whether there was any.
 */
export async function hurry(depth) {
  const { timer, operation } = PATIENCE[depth];
  if (isOperating(operation)) {
    await operationEnded(20);
  } else if (horizonLeft() <= 0) {
    return false;
  } else if (depth !== "input" && (finishTransitions() || activity.awaitsFrame)) {
    activity.awaitsFrame = false;
    spent.ms += 150;
    await nextFrame();
  } else if (hasTimer(timer)) {
    await reachNextTimer();
  } else {
    return false;
  }
  await drain();
  return true;
}

/** Lets queued tasks run. A page that draws all the time may never be idle. */
const drain = () => idle(animatingFor() === null ? 1000 : 50);

/** Whether a deeper `settle` would have anything to do. */
export const isUnsettled = () =>
  isOperating(PATIENCE.reading.operation) ||
  (horizonLeft() > 0 &&
    (activity.awaitsFrame ||
      hasTimer(PATIENCE.reading.timer) ||
      (animatingFor() ?? TRANSITION_MS) < TRANSITION_MS ||
      document.getAnimations().some(isTransition)));

/** @param {Depth} depth @param {number} frames How many frames to see first, for what the browser reports only then. */
export async function settle(depth, frames) {
  const stop = real.now() + PATIENCE[depth].operation;
  for (let frame = 0; frame < frames; frame++) await nextFrame();
  await drain();
  let drawn = depth !== "input";
  while (real.now() < stop) {
    if (await hurry(depth)) continue;
    const animating = animatingFor();
    if (animating === null) return;
    if (!drawn) await nextFrame();
    else if (depth !== "reading" || animating > TRANSITION_MS || !(await keepsMoving())) return;
    drawn = true;
    await drain();
  }
}
