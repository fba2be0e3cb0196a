// Runs harness and the peers, with one browser and with none of the user's keys or settings.

import { spawn } from "node:child_process";
import { existsSync } from "node:fs";
import { delimiter, join, resolve } from "node:path";
import { folder } from "./folders.js";

/** @typedef {{ input?: string, cwd?: string, exits?: number[], env?: Record<string, string> }} Options */

const BROWSERS = ["chromium-headless-shell", "chrome-headless-shell", "chromium", "chromium-browser", "google-chrome"];
const NOT_OURS = /^(ANTHROPIC|OPENAI|OPENROUTER|GEMINI|GOOGLE|DEEPSEEK|OLLAMA|HARNESS|AGENT_BROWSER|PLAYWRIGHT)_/;

function findBrowser() {
  const dirs = (process.env.PATH ?? "").split(delimiter);
  const found = BROWSERS.flatMap((name) => dirs.map((dir) => join(dir, name))).find(existsSync);
  if (!found) throw new Error("no Chromium is on the PATH; name one with HARNESS_CHROME");
  return found;
}

export const HARNESS = resolve(process.env.HARNESS ?? "target/release/harness");
export const CHROME = process.env.HARNESS_CHROME ?? findBrowser();

const home = folder();
const inherited = Object.keys(process.env).filter((name) => !NOT_OURS.test(name));
export const ENV = {
  ...Object.fromEntries(inherited.map((name) => [name, process.env[name] ?? ""])),
  HARNESS_CHROME: CHROME,
  XDG_CONFIG_HOME: join(home, "config"),
  XDG_CACHE_HOME: join(home, "cache"),
};

/**
 * Starts a program. `output` is what it printed, and rejects on an exit status that `exits` does not list.
 * @param {string} command
 * @param {string[]} args
 * @param {Options} options
 */
export function start(command, args, { input, cwd = home, exits = [0], env } = {}) {
  const child = spawn(command, args, { cwd, env: { ...ENV, ...env } });
  const printed = { stdout: "", stderr: "" };
  for (const stream of /** @type {const} */ (["stdout", "stderr"])) {
    child[stream].setEncoding("utf8").on("data", (text) => {
      printed[stream] += text;
    });
  }
  // A program that stops reading early says why in its exit status.
  child.stdin.on("error", () => {}).end(input);
  /** @type {Promise<string>} */
  const output = new Promise((resolve, reject) => {
    child.on("error", reject).on("close", (code, signal) => {
      if (code !== null && exits.includes(code)) return resolve(printed.stdout);
      const tail = `${printed.stdout.slice(-2000)}\n${printed.stderr.slice(-2000)}`;
      reject(new Error(`${command} ${args.join(" ")} ended with ${code ?? signal}:\n${tail}`));
    });
  });
  return { child, output };
}

/** @type {(...call: Parameters<typeof start>) => Promise<string>} */
export const run = (...call) => start(...call).output;

/** @type {(args: string[], options?: Options) => Promise<string>} */
export const harness = (args, options) => run(HARNESS, args, options);
