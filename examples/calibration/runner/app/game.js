// The level and its physics. Distances are pixels and times are seconds.

/** @typedef {{ x: number, y: number, width: number, height: number }} Box */
/** @typedef {{ left: boolean, right: boolean, jump: boolean }} Input */
/**
 * @typedef {object} Game
 * @property {Box & { fall: number, standing: boolean }} hero
 * @property {(Box & { taken: boolean })[]} coins
 * @property {number} score
 * @property {number} lives
 * @property {"playing" | "won" | "lost"} phase
 */

export const WIDTH = 640;
export const GROUND = { x: 0, y: 280, width: WIDTH, height: 40 };
export const LEDGE = { x: 250, y: 216, width: 110, height: 12 };
export const SPIKES = { x: 440, y: 266, width: 36, height: 14 };

const COINS = [
  { x: 130, y: 256, width: 16, height: 16, taken: false },
  { x: 200, y: 256, width: 16, height: 16, taken: false },
  { x: 297, y: 130, width: 16, height: 16, taken: false },
  { x: 560, y: 256, width: 16, height: 16, taken: false },
];
const RUN_SPEED = 160;
const JUMP_SPEED = 520;
const GRAVITY = 1400;

function newHero() {
  return { x: 40, y: GROUND.y - 28, width: 20, height: 28, fall: 0, standing: true };
}

/** @returns {Game} */
export function newGame() {
  return { hero: newHero(), coins: structuredClone(COINS), score: 0, lives: 3, phase: "playing" };
}

/**
 * @param {Box} a
 * @param {Box} b
 */
function touches(a, b) {
  return a.x < b.x + b.width && a.x + a.width > b.x && a.y < b.y + b.height && a.y + a.height > b.y;
}

/**
 * @param {Game["hero"]} hero
 * @param {Input} input
 * @param {number} seconds
 */
function move(hero, input, seconds) {
  hero.x += (Number(input.right) - Number(input.left)) * RUN_SPEED * seconds;
  hero.x = Math.max(0, Math.min(WIDTH - hero.width, hero.x));
  if (input.jump && hero.standing) hero.fall = -JUMP_SPEED;

  const feet = hero.y + hero.height;
  hero.fall += GRAVITY * seconds;
  hero.y += hero.fall * seconds;
  const floor = [LEDGE, GROUND].find((box) => feet <= box.y && touches(hero, box));
  hero.standing = Boolean(floor);
  if (floor) {
    hero.y = floor.y - hero.height;
    hero.fall = 0;
  }
}

/**
 * @param {Game} game
 * @param {Input} input
 * @param {number} seconds
 */
export function advance(game, input, seconds) {
  if (game.phase !== "playing") return;
  move(game.hero, input, seconds);
  for (const coin of game.coins) {
    if (coin.taken || !touches(game.hero, coin)) continue;
    coin.taken = true;
    game.score += 1;
  }
  if (game.coins.every((coin) => coin.taken)) game.phase = "won";
  if (touches(game.hero, SPIKES)) {
    game.lives -= 1;
    game.hero = newHero();
    if (game.lives === 0) game.phase = "lost";
  }
}
