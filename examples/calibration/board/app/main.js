// Shows the board, and moves cards by pointer and keyboard.

import { add, COLUMNS, cards, move, remove } from "./board.js";

/** @import { Place } from "./board.js" */

const DRAG_THRESHOLD = 4;
/** @type {Record<string, number[] | undefined>} */
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

/**
 * @param {string} selector
 * @param {ParentNode} within
 */
const find = (selector, within = document) => /** @type {HTMLElement} */ (within.querySelector(selector));
const sections = COLUMNS.map(({ id }) => find(`#${id}`));
const titleField = /** @type {HTMLInputElement} */ (find("#title"));

/** @type {{ card: HTMLElement, from: Place, x: number, y: number, moved: boolean } | null} */
let drag = null;

/** @param {string} message */
function announce(message) {
  find("#notice").textContent = message;
}

function renderCards() {
  for (const [column, section] of sections.entries()) {
    find("ul", section).replaceChildren(...cards[column].map((title, index) => cardItem(title, { column, index })));
  }
}

function renderCounts() {
  for (const [column, { limit }] of COLUMNS.entries()) {
    const count = cards[column].length;
    const text = `${count} ${count === 1 ? "card" : "cards"}`;
    find(".count", sections[column]).textContent = Number.isFinite(limit) ? `${text}, limit ${limit}` : text;
  }
}

function render() {
  renderCards();
  renderCounts();
}

/**
 * @param {string} title
 * @param {Place} place
 */
function cardItem(title, place) {
  const card = Object.assign(document.createElement("button"), { type: "button", className: "card" });
  card.textContent = title;
  card.setAttribute("aria-describedby", "help");
  card.addEventListener("keydown", (event) => onKey(event, place));
  card.addEventListener("pointerdown", (event) => {
    if (event.button !== 0) return;
    card.focus();
    card.setPointerCapture(event.pointerId);
    drag = { card, from: place, x: event.pageX, y: event.pageY, moved: false };
  });
  const item = document.createElement("li");
  item.append(card);
  return item;
}

/**
 * @param {Place} from
 * @param {Place} to
 */
function moveCard(from, to) {
  const { name, limit } = COLUMNS[to.column];
  const place = move(from, to);
  if (!place) return announce(`${name} is full: it holds at most ${limit} cards.`);
  render();
  sections[place.column].querySelectorAll("button")[place.index].focus();
  announce(`Card moved to position ${place.index + 1} in ${name}.`);
}

/**
 * @param {KeyboardEvent} event
 * @param {Place} place
 */
function onKey(event, place) {
  if (drag) return;
  const arrow = ARROWS[event.key];
  if (event.key === "Delete" || event.key === "Backspace") {
    remove(place);
    render();
    find("h2", sections[place.column]).focus();
    announce("Card deleted.");
  } else if (arrow && event.shiftKey) {
    event.preventDefault();
    const to = { column: place.column + arrow[0], index: place.index + arrow[1] };
    if (COLUMNS[to.column] && to.index >= 0) moveCard(place, to);
  }
}

/**
 * @param {PointerEvent} event
 * @returns {Place | null}
 */
function placeAt({ clientX: x, clientY: y }) {
  const column = sections.findIndex((section) => {
    const box = section.getBoundingClientRect();
    return x >= box.left && x <= box.right && y >= box.top && y <= box.bottom;
  });
  if (column < 0) return null;
  const items = [...sections[column].querySelectorAll("li")];
  return { column, index: items.filter((item) => item.getBoundingClientRect().bottom < y).length };
}

/** @param {Place | null} place */
function highlight(place) {
  for (const [column, section] of sections.entries()) section.classList.toggle("over", column === place?.column);
}

function endDrag() {
  drag?.card.classList.remove("dragging");
  drag?.card.style.removeProperty("translate");
  drag = null;
  highlight(null);
}

addEventListener("pointermove", (event) => {
  if (!drag) return;
  const [dx, dy] = [event.pageX - drag.x, event.pageY - drag.y];
  drag.moved ||= Math.hypot(dx, dy) > DRAG_THRESHOLD;
  if (!drag.moved) return;
  drag.card.classList.add("dragging");
  drag.card.style.translate = `${dx}px ${dy}px`;
  highlight(placeAt(event));
});
addEventListener("pointerup", (event) => {
  const from = drag?.moved ? drag.from : null;
  endDrag();
  const to = placeAt(event);
  if (from && to) moveCard(from, to);
});
addEventListener("pointercancel", endDrag);
find("#add").addEventListener("submit", (event) => {
  event.preventDefault();
  const title = titleField.value.trim();
  titleField.focus();
  if (!title) return announce("Give the card a title.");
  add(title);
  titleField.value = "";
  render();
  announce("Card added.");
});

render();
