// The controls, the frame loop and the scoreboard.

import { draw } from "./draw.js";
import { advance, newGame } from "./game.js";

/** @import { Input } from "./game.js" */

const TICK_MS = 8;
// A tab that comes back from the background must not play out all the time that it missed.
const LONGEST_FRAME_MS = 250;
/** @type {Record<string, keyof Input | undefined>} */
const KEYS = { ArrowLeft: "left", ArrowRight: "right", ArrowUp: "jump", " ": "jump" };
const MESSAGES = {
  playing: "Collect every coin and mind the spikes.",
  won: "You win! Restart to play again.",
  lost: "Game over. Restart to try again.",
};

/** @param {string} id */
const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));
const canvas = /** @type {HTMLCanvasElement} */ (byId("game"));
const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));

const input = { left: false, right: false, jump: false };
let game = newGame();
/** @type {number | undefined} */
let lastFrame;
let owedMs = 0;

/**
 * @param {string} id
 * @param {string} text
 */
function setText(id, text) {
  if (byId(id).textContent !== text) byId(id).textContent = text;
}

function render() {
  draw(context, game);
  setText("coins", `Coins: ${game.score} of ${game.coins.length}`);
  setText("lives", `Lives: ${game.lives}`);
  setText("status", MESSAGES[game.phase]);
}

/** @param {number} now */
function frame(now) {
  owedMs += Math.max(0, Math.min(LONGEST_FRAME_MS, now - (lastFrame ?? now)));
  lastFrame = now;
  for (; owedMs >= TICK_MS; owedMs -= TICK_MS) {
    advance(game, input, TICK_MS / 1000);
    input.jump = false;
  }
  render();
  requestAnimationFrame(frame);
}

/** @param {keyof Input | undefined} action */
function release(action) {
  // A jump waits for the next tick, so that a tap between two frames still counts.
  if (action && action !== "jump") input[action] = false;
}

addEventListener("keydown", (event) => {
  const action = KEYS[event.key];
  if (!action || (event.key === " " && event.target instanceof HTMLButtonElement)) return;
  event.preventDefault();
  if (action !== "jump" || !event.repeat) input[action] = true;
});
addEventListener("keyup", (event) => release(KEYS[event.key]));
addEventListener("blur", () => Object.assign(input, { left: false, right: false }));
for (const button of document.querySelectorAll("[data-action]")) {
  const action = /** @type {keyof Input} */ (button.getAttribute("data-action"));
  button.addEventListener("pointerdown", () => {
    input[action] = true;
  });
  for (const type of ["pointerup", "pointerleave"]) button.addEventListener(type, () => release(action));
}
byId("restart").addEventListener("click", () => {
  game = newGame();
  render();
  canvas.focus();
});

render();
requestAnimationFrame(frame);
