// The cards, the rules for moving them, and their storage.

/** @typedef {{ column: number, index: number }} Place */

const STORAGE_KEY = "workshop.board";
const STARTER_CARDS = [
  ["Order oak boards", "Sharpen the chisels", "Draw the bookcase", "Fix the dust hose"],
  ["Glue the table top", "Turn four legs"],
  ["Oil the workbench"],
];

export const COLUMNS = [
  { id: "todo", name: "To do", limit: Infinity },
  { id: "doing", name: "Doing", limit: 3 },
  { id: "done", name: "Done", limit: Infinity },
];

/** @type {string[][]} The titles in each column, from the top. */
export const cards = JSON.parse(localStorage.getItem(STORAGE_KEY) ?? "null") ?? STARTER_CARDS;

function save() {
  localStorage.setItem(STORAGE_KEY, JSON.stringify(cards));
}

/** @param {string} title */
export function add(title) {
  cards[0].push(title);
  save();
}

/** @param {Place} place */
export function remove(place) {
  cards[place.column].splice(place.index, 1);
  save();
}

/**
 * @param {Place} from
 * @param {Place} to
 * @returns {Place | null} Where the card is now, or null if the column is full.
 */
export function move(from, to) {
  const source = cards[from.column];
  const target = cards[to.column];
  if (source !== target && target.length >= COLUMNS[to.column].limit) return null;
  const [title] = source.splice(from.index, 1);
  const index = Math.min(to.index, target.length);
  target.splice(index, 0, title);
  save();
  return { column: to.column, index };
}
