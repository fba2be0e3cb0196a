// The apps that are driven.

import { readFileSync } from "node:fs";
import { build } from "esbuild";
import { own } from "./folders.js";
import { times } from "./measure.js";

/** @param {string} name */
export const appFile = (name) => readFileSync(own(`apps/${name}`), "utf8");

/** @param {string} framework The folder of a TodoMVC from npm. */
export const todomvc = (framework) => own(`node_modules/todomvc/examples/${framework}`);

/**
 * The model-written React app, built for production. It keeps its list in `localStorage`, or on its server.
 * @returns {Promise<import("./folders.js").Files>}
 */
export async function reactTodo({ server = false } = {}) {
  const define = { "process.env.NODE_ENV": '"production"', ON_SERVER: String(server) };
  const entryPoints = [own("apps/todo.jsx")];
  const { outputFiles } = await build({
    entryPoints,
    define,
    bundle: true,
    minify: true,
    jsx: "automatic",
    write: false,
  });
  const front = { "index.html": appFile("todo.html"), "todo.js": outputFiles[0].text };
  return server ? { ...front, ...nodeServer("todo-server.js") } : front;
}

/** @param {string} name The server's file in `apps/`. */
export const nodeServer = (name) => ({
  "server.mjs": appFile(name),
  "harness-app.yaml": "services:\n  web: { run: node server.mjs }\n",
});

/** @param {number} rows */
export function orderTable(rows) {
  const row = (/** @type {number} */ n) =>
    `<tr><td>Order ${n}</td><td>Customer ${n % 97}</td><td>${(n * 37) % 1000}.00</td><td><button>Open ${n}</button></td></tr>`;
  const head = "<tr><th>Order</th><th>Customer</th><th>Total</th><th>Action</th></tr>";
  return `<table><thead>${head}</thead><tbody>\n${times(rows, row).join("\n")}\n</tbody></table>`;
}
