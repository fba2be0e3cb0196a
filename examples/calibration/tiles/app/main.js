// Drawing with pointer and keyboard, undo and saving.

import { area, COLUMNS, clamp, EMPTY, emptyGrid, line, painted, ROWS, rectangle } from "./grid.js";

/** @import { Cell, Grid } from "./grid.js" */

const STORAGE_KEY = "acre.map";
const SIZE = 40;
const TILES = [
  { name: "Empty", colour: "#f4efe2" },
  { name: "Grass", colour: "#5a9e4b" },
  { name: "Water", colour: "#3a7fc4" },
  { name: "Sand", colour: "#e3c268" },
  { name: "Stone", colour: "#7d8088" },
  { name: "Lava", colour: "#d9532c" },
];
/** @type {Record<string, number[] | undefined>} */
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

/** @param {string} id */
const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));
const canvas = /** @type {HTMLCanvasElement} */ (byId("map"));
const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
const options = /** @type {HTMLFormElement} */ (byId("options"));

/** @type {Grid} */
let grid = JSON.parse(localStorage.getItem(STORAGE_KEY) ?? "null") ?? emptyGrid();
/** @type {Grid[]} */
const past = [];
/** @type {{ tool: string, tile: number, start: Cell, before: Grid } | null} */
let stroke = null;
let cursor = { x: 0, y: 0 };
let usingKeys = false;

function draw() {
  context.fillStyle = "#cfc7b2";
  context.fillRect(0, 0, canvas.width, canvas.height);
  for (const [y, row] of grid.entries()) {
    for (const [x, tile] of row.entries()) {
      context.fillStyle = TILES[tile].colour;
      context.fillRect(x * SIZE, y * SIZE, SIZE - 1, SIZE - 1);
    }
  }
  if (usingKeys) {
    context.lineWidth = 3;
    context.strokeRect(cursor.x * SIZE + 1, cursor.y * SIZE + 1, SIZE - 3, SIZE - 3);
  }
  byId("undo").toggleAttribute("disabled", past.length === 0);
}

/** @param {Cell} cell */
function moveTo(cell) {
  if (stroke?.tool === "rectangle") {
    grid = painted(stroke.before, rectangle(stroke.start, cell), stroke.tile);
  } else if (stroke?.tool === "brush" || stroke?.tool === "eraser") {
    grid = painted(grid, line(cursor, cell), stroke.tile);
  }
  cursor = cell;
  const { x, y } = clamp(cell);
  byId("position").textContent = `Column ${x + 1}, row ${y + 1}: ${TILES[grid[y][x]].name.toLowerCase()}`;
  draw();
}

/** @param {Cell} cell */
function begin(cell) {
  if (stroke) return;
  const chosen = new FormData(options);
  const tool = String(chosen.get("tool"));
  const tile = tool === "eraser" ? EMPTY : Number(chosen.get("tile"));
  if (tool === "flood") {
    const before = grid;
    grid = painted(grid, area(grid, cell), tile);
    remember(before);
  } else {
    stroke = { tool, tile, start: cell, before: grid };
  }
  cursor = cell;
  moveTo(cell);
}

function finish() {
  if (!stroke) return;
  remember(stroke.before);
  stroke = null;
  draw();
}

/** @param {Grid} before */
function remember(before) {
  if (String(before) === String(grid)) return;
  past.push(before);
  byId("status").textContent = "Unsaved changes";
}

function undo() {
  finish();
  const previous = past.pop();
  if (!previous) return;
  grid = previous;
  byId("status").textContent = "Unsaved changes";
  draw();
}

function save() {
  localStorage.setItem(STORAGE_KEY, JSON.stringify(grid));
  byId("status").textContent = "Map saved";
}

/** @param {PointerEvent} event */
function cellAt(event) {
  const box = canvas.getBoundingClientRect();
  return {
    x: Math.floor(((event.clientX - box.left) / box.width) * COLUMNS),
    y: Math.floor(((event.clientY - box.top) / box.height) * ROWS),
  };
}

canvas.addEventListener("pointerdown", (event) => {
  if (event.button !== 0) return;
  usingKeys = false;
  canvas.setPointerCapture(event.pointerId);
  begin(clamp(cellAt(event)));
});
canvas.addEventListener("pointermove", (event) => moveTo(cellAt(event)));
canvas.addEventListener("pointerup", finish);
canvas.addEventListener("pointercancel", finish);
canvas.addEventListener("keydown", (event) => {
  const arrow = ARROWS[event.key];
  if (!arrow && event.key !== " ") return;
  event.preventDefault();
  usingKeys = true;
  if (arrow) moveTo(clamp({ x: cursor.x + arrow[0], y: cursor.y + arrow[1] }));
  else begin(clamp(cursor));
});
canvas.addEventListener("keyup", (event) => {
  if (event.key === " ") finish();
});
canvas.addEventListener("blur", () => {
  usingKeys = false;
  finish();
  draw();
});
document.addEventListener("keydown", (event) => {
  if ((event.ctrlKey || event.metaKey) && event.key === "z") undo();
});
byId("undo").addEventListener("click", undo);
byId("save").addEventListener("click", save);

for (const [tile, { name, colour }] of TILES.entries()) {
  if (tile === EMPTY) continue;
  const label = document.createElement("label");
  const input = document.createElement("input");
  Object.assign(input, { type: "radio", name: "tile", value: tile, checked: tile === 1 });
  const swatch = document.createElement("span");
  swatch.className = "swatch";
  swatch.style.background = colour;
  label.append(input, name, swatch);
  byId("palette").append(label);
}
draw();
