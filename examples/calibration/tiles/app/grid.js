// The map, and the cells that each tool covers.

/** @typedef {{ x: number, y: number }} Cell */
/** @typedef {number[][]} Grid Rows of tile numbers. */

export const COLUMNS = 16;
export const ROWS = 12;
export const EMPTY = 0;

const NEIGHBOURS = [
  [1, 0],
  [-1, 0],
  [0, 1],
  [0, -1],
];

/** @returns {Grid} */
export function emptyGrid() {
  return Array.from({ length: ROWS }, () => Array(COLUMNS).fill(EMPTY));
}

/**
 * @param {Cell} cell
 * @returns {Cell}
 */
export function clamp({ x, y }) {
  return { x: Math.max(0, Math.min(COLUMNS - 1, x)), y: Math.max(0, Math.min(ROWS - 1, y)) };
}

/** @param {Cell} cell */
export function contains({ x, y }) {
  return x >= 0 && x < COLUMNS && y >= 0 && y < ROWS;
}

/**
 * @param {Grid} grid
 * @param {Cell[]} cells
 * @param {number} tile
 */
export function painted(grid, cells, tile) {
  const result = structuredClone(grid);
  for (const { x, y } of cells.filter(contains)) result[y][x] = tile;
  return result;
}

/**
 * @param {Cell} from
 * @param {Cell} to
 */
export function line(from, to) {
  const steps = Math.max(Math.abs(to.x - from.x), Math.abs(to.y - from.y), 1);
  return Array.from({ length: steps + 1 }, (_, step) => ({
    x: Math.round(from.x + ((to.x - from.x) * step) / steps),
    y: Math.round(from.y + ((to.y - from.y) * step) / steps),
  }));
}

/**
 * @param {Cell} from
 * @param {Cell} to
 */
export function rectangle(from, to) {
  const cells = [];
  for (let y = Math.min(from.y, to.y); y <= Math.max(from.y, to.y); y++) {
    for (let x = Math.min(from.x, to.x); x <= Math.max(from.x, to.x); x++) cells.push({ x, y });
  }
  return cells;
}

/**
 * @param {Grid} grid
 * @param {Cell} start
 */
export function area(grid, start) {
  const cells = [start];
  const seen = new Set([start.y * COLUMNS + start.x]);
  for (const { x, y } of cells) {
    for (const [dx, dy] of NEIGHBOURS) {
      const next = { x: x + dx, y: y + dy };
      if (!contains(next)) continue;
      const key = next.y * COLUMNS + next.x;
      if (seen.has(key) || grid[next.y][next.x] !== grid[start.y][start.x]) continue;
      seen.add(key);
      cells.push(next);
    }
  }
  return cells;
}
