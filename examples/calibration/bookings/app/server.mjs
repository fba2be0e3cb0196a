// Serves the page and the bookings API. Bookings live in one JSON file in $DATA_DIR.

import { randomUUID } from "node:crypto";
import { existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { priceOf, problemWith, readStay } from "./public/rules.mjs";

/** @import { IncomingMessage } from "node:http" */
/** @import { Booking } from "./public/rules.mjs" */
/** @typedef {{ status: number, type: string, body: string | Buffer }} Reply */

const DATA_DIR = process.env.DATA_DIR ?? "data";
const DATA_FILE = join(DATA_DIR, "bookings.json");
const FILES = new Map([
  ["/", { name: "index.html", type: "text/html" }],
  ["/style.css", { name: "style.css", type: "text/css" }],
  ["/main.js", { name: "main.js", type: "text/javascript" }],
  ["/rules.mjs", { name: "rules.mjs", type: "text/javascript" }],
]);

/** @returns {Booking[]} */
function load() {
  return JSON.parse(readFileSync(existsSync(DATA_FILE) ? DATA_FILE : new URL("seed.json", import.meta.url), "utf8"));
}

/** @param {Booking[]} bookings */
function save(bookings) {
  mkdirSync(DATA_DIR, { recursive: true });
  writeFileSync(`${DATA_FILE}.new`, JSON.stringify(bookings));
  renameSync(`${DATA_FILE}.new`, DATA_FILE);
}

/**
 * @param {number} status
 * @param {unknown} value
 * @returns {Reply}
 */
function reply(status, value) {
  return { status, type: "application/json", body: JSON.stringify(value) };
}

/** @param {Record<string, unknown>} fields */
function create(fields) {
  const bookings = load();
  const stay = readStay(fields);
  const problem = problemWith(stay, bookings);
  if (problem) return reply(422, problem);
  const booking = { id: randomUUID(), ...stay, price: priceOf(stay) };
  save([...bookings, booking]);
  return reply(201, booking);
}

/**
 * @param {Booking} booking
 * @param {Record<string, unknown>} fields
 */
function update(booking, fields) {
  const others = load().filter((other) => other.id !== booking.id);
  const stay = readStay(fields);
  const problem = problemWith(stay, others);
  if (problem) return reply(422, problem);
  const updated = { ...booking, ...stay, price: priceOf(stay) };
  save([...others, updated]);
  return reply(200, updated);
}

/** @param {Booking} booking */
function cancel(booking) {
  save(load().filter((other) => other.id !== booking.id));
  return reply(200, booking);
}

/**
 * @param {IncomingMessage} request
 * @returns {Promise<Reply>}
 */
async function route(request) {
  const { method, url = "/" } = request;
  const [path] = url.split("?");
  const file = FILES.get(path);
  if (file && method === "GET") {
    return { status: 200, type: file.type, body: readFileSync(new URL(`public/${file.name}`, import.meta.url)) };
  }
  const fields = method === "POST" || method === "PUT" ? await json(request).catch(() => null) : {};
  if (!fields || typeof fields !== "object") return reply(400, { message: "Send the booking as a JSON object." });
  if (path === "/api/bookings" && method === "GET") return reply(200, load());
  if (path === "/api/bookings" && method === "POST") return create({ ...fields });
  const booking = load().find(({ id }) => path === `/api/bookings/${id}`);
  if (booking && method === "PUT") return update(booking, { ...fields });
  if (booking && method === "DELETE") return cancel(booking);
  return reply(404, { message: "That was not found. Reload the page to see the latest bookings." });
}

createServer(async (request, response) => {
  const { status, type, body } = await route(request).catch((error) => {
    console.error(error);
    return reply(500, { message: "The bookings could not be read or saved. Try again." });
  });
  response.writeHead(status, { "content-type": `${type}; charset=utf-8`, "cache-control": "no-store" }).end(body);
}).listen(Number(process.env.PORT ?? 3000), "127.0.0.1");
