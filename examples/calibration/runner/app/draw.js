// Paints one frame.

import { GROUND, LEDGE, SPIKES, WIDTH } from "./game.js";

/** @import { Box, Game } from "./game.js" */

const SKY = ["#241b47", "#35225a", "#4d2a68", "#6d3470"];
const HILLS = [0, 280, 0, 210, 90, 160, 190, 225, 330, 170, 430, 220, 540, 150, 640, 205, 640, 280];
const SPIKE_WIDTH = 12;

/**
 * @param {CanvasRenderingContext2D} context
 * @param {Game} game
 */
export function draw(context, game) {
  /** @type {(colour: string, box: Box) => void} */
  const block = (colour, { x, y, width, height }) => {
    context.fillStyle = colour;
    context.fillRect(Math.round(x), Math.round(y), width, height);
  };
  /** @type {(colour: string, points: number[]) => void} */
  const polygon = (colour, points) => {
    context.fillStyle = colour;
    context.beginPath();
    for (let i = 0; i < points.length; i += 2) context.lineTo(points[i], points[i + 1]);
    context.fill();
  };

  for (const [band, colour] of SKY.entries()) block(colour, { x: 0, y: band * 56, width: WIDTH, height: 112 });
  polygon("#2b1f4d", HILLS);
  block("#171230", GROUND);
  block("#9a86d6", { ...GROUND, height: 4 });
  block("#b9a8ec", LEDGE);
  const base = SPIKES.y + SPIKES.height;
  for (let x = SPIKES.x; x < SPIKES.x + SPIKES.width; x += SPIKE_WIDTH) {
    polygon("#ff5d6c", [x, base, x + SPIKE_WIDTH / 2, SPIKES.y, x + SPIKE_WIDTH, base]);
  }
  context.fillStyle = "#ffd23f";
  for (const { x, y, width } of game.coins.filter((coin) => !coin.taken)) {
    context.beginPath();
    context.arc(x + width / 2, y + width / 2, width / 2, 0, 2 * Math.PI);
    context.fill();
  }
  block("#4ef0c0", game.hero);
  for (const eye of [7, 14]) block("#171230", { x: game.hero.x + eye, y: game.hero.y + 6, width: 3, height: 5 });
}
