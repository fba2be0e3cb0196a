// Playwright Test with the isolation that a check gets: each test has a new server on empty data. A static app is
// served once, at $APP_URL.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync } from "node:fs";
import { test as base } from "@playwright/test";

export { expect } from "@playwright/test";

export const test = base.extend({
  baseURL: async ({ browserName }, use, info) => {
    if (process.env.APP_URL) return use(process.env.APP_URL);
    const env = { ...process.env, PORT: "0", DATA_DIR: info.outputPath(browserName) };
    mkdirSync(env.DATA_DIR);
    const server = spawn(process.execPath, ["server.mjs"], { cwd: process.env.APP_DIR, env });
    const [address] = await once(server.stdout, "data");
    await use(`http://127.0.0.1:${JSON.parse(address).port}`);
    server.kill();
  },
});
