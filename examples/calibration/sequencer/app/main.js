// The step grid and the transport.

import { NOTES, Player, STEPS } from "./player.js";

/** @import { Song } from "./player.js" */

const STORAGE_KEY = "eight.song";

/** @param {string} id */
const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));
const tempo = /** @type {HTMLInputElement} */ (byId("tempo"));

/** @type {Song} */
const song = {
  tempo: 120,
  rows: NOTES.map(() => ({ steps: Array(STEPS).fill(false), muted: false })),
  ...JSON.parse(localStorage.getItem(STORAGE_KEY) ?? "{}"),
};
const player = new Player(song, showPlayhead);
const controls = NOTES.map(({ name }, row) => addRow(name, song.rows[row]));

/**
 * @param {string} className
 * @param {string} label
 * @param {() => void} change
 */
function toggle(className, label, change) {
  const button = document.createElement("button");
  Object.assign(button, { type: "button", className, ariaLabel: label });
  button.addEventListener("click", () => {
    change();
    save();
    render();
  });
  return button;
}

/**
 * @param {string} name
 * @param {Song["rows"][number]} row
 */
function addRow(name, row) {
  const pads = row.steps.map((_, step) =>
    toggle("step", `${name} step ${step + 1}`, () => {
      row.steps[step] = !row.steps[step];
    }),
  );
  const mute = toggle("mute", `Mute ${name}`, () => {
    row.muted = !row.muted;
    player.applyMutes();
  });
  mute.textContent = "Mute";
  const title = Object.assign(document.createElement("strong"), { textContent: name });
  const group = Object.assign(document.createElement("div"), { className: "row", role: "group", ariaLabel: name });
  group.append(title, mute, ...pads);
  byId("rows").append(group);
  return { pads, mute };
}

function save() {
  localStorage.setItem(STORAGE_KEY, JSON.stringify(song));
}

function render() {
  for (const [row, { pads, mute }] of controls.entries()) {
    mute.ariaPressed = String(song.rows[row].muted);
    for (const [step, pad] of pads.entries()) pad.ariaPressed = String(song.rows[row].steps[step]);
  }
}

/** @param {number | null} current */
function showPlayhead(current) {
  for (const { pads } of controls) {
    for (const [step, pad] of pads.entries()) pad.classList.toggle("current", step === current);
  }
}

/** @param {boolean} playing */
function showTransport(playing) {
  byId("play").toggleAttribute("disabled", playing);
  byId("stop").toggleAttribute("disabled", !playing);
  byId(playing ? "stop" : "play").focus();
  byId("status").textContent = playing ? "Playing" : "Stopped";
}

/** @param {number} beatsPerMinute */
function setTempo(beatsPerMinute) {
  song.tempo = Math.max(Number(tempo.min), Math.min(Number(tempo.max), Math.round(beatsPerMinute)));
  save();
}

byId("play").addEventListener("click", () => {
  player.start();
  showTransport(true);
});
byId("stop").addEventListener("click", () => {
  player.stop();
  showPlayhead(null);
  showTransport(false);
});
byId("clear").addEventListener("click", () => {
  for (const { steps } of song.rows) steps.fill(false);
  save();
  render();
});
tempo.addEventListener("input", () => {
  if (tempo.validity.valid) setTempo(tempo.valueAsNumber);
});
tempo.addEventListener("change", () => {
  if (tempo.value) setTempo(tempo.valueAsNumber);
  tempo.value = String(song.tempo);
});

tempo.value = String(song.tempo);
render();
