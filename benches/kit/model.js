// A scripted model on Chat Completions, which writes at a set pace and notes when things happen.

import { json } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { listen } from "./serve.js";

export const BYTES_A_TOKEN = 4;

/**
 * @typedef {object} Reply
 * @property {string} program
 * @property {number} [pace] Tokens a second. Without it the program is sent whole.
 *
 * @typedef {object} Turn The times are `performance.now()`'s.
 * @property {{ model: string, tools: object[], messages: { role: string, content: unknown }[] }} request
 * @property {string} told The last tool result in the request: what came of the turn before.
 * @property {number} asked
 * @property {number[]} sent When each piece of the program left.
 * @property {number} closed When the reply ended, or its socket was closed.
 */

/** @param {Record<string, Reply[]>} script Each role's replies, in order. */
export async function scriptedModel(script) {
  /** @type {Turn[]} */
  const turns = [];
  const queues = structuredClone(script);
  const server = await listen(async (incoming, response) => {
    const request = /** @type {Turn["request"]} */ (await json(incoming));
    const told = String(request.messages.findLast((message) => message.role === "tool")?.content ?? "");
    /** @type {Turn} */
    const turn = { request, told, asked: performance.now(), sent: [], closed: Number.NaN };
    turns.push(turn);
    const reply = queues[request.model]?.shift();
    if (reply) return stream(reply, turn, response, `call_${turns.length}`);
    response.writeHead(400).end(JSON.stringify({ error: { message: `the script has ended, after: ${told}` } }));
  });
  const models = ["planner", "generator", "evaluator"].map((role) => `--${role}-model=compatible/${role}`);
  return { turns, flags: [...models, `--base-url=${server.url}v1`], close: server.close };
}

/**
 * @param {Reply} reply
 * @param {Turn} turn
 * @param {import("node:http").ServerResponse} response
 * @param {string} id
 */
async function stream({ program, pace }, turn, response, id) {
  const send = (/** @type {object} */ chunk) => response.write(`data: ${JSON.stringify(chunk)}\n\n`);
  const call = (/** @type {object} */ part) =>
    send({ choices: [{ index: 0, delta: { tool_calls: [{ index: 0, ...part }] } }] });
  response.writeHead(200, { "content-type": "text/event-stream" }).on("close", () => {
    turn.closed = performance.now();
  });

  const { name } = /** @type {{ function: { name: string } }} */ (turn.request.tools[0]).function;
  call({ id, type: "function", function: { name, arguments: '{"program":"' } });
  const pieces = pace ? (program.match(new RegExp(`.{1,${BYTES_A_TOKEN}}`, "gsu")) ?? []) : [program];
  for (const [index, piece] of pieces.entries()) {
    if (pace) await sleep(Math.max(0, turn.asked + ((index + 1) * 1000) / pace - performance.now()));
    if (response.destroyed) return;
    call({ function: { arguments: JSON.stringify(piece).slice(1, -1) } });
    turn.sent.push(performance.now());
  }
  call({ function: { arguments: '"}' } });
  send({ choices: [{ index: 0, delta: {}, finish_reason: "tool_calls" }] });
  send({ choices: [], usage: { prompt_tokens: 1000, completion_tokens: Math.ceil(program.length / BYTES_A_TOKEN) } });
  response.end("data: [DONE]\n\n");
}
