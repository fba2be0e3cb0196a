// harness and its peers, each with a browser of its own.

import assert from "node:assert/strict";
import { chmodSync } from "node:fs";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { chromium } from "playwright-core";
import { folder, own } from "./folders.js";
import { CHROME, ENV, HARNESS, run } from "./process.js";

/**
 * @param {string} command
 * @param {string[]} args
 */
async function mcp(command, args) {
  const client = new Client({ name: "benches", version: "1" });
  await client.connect(new StdioClientTransport({ command, args, env: ENV, cwd: folder() }));
  const { tools } = await client.listTools();
  const seenByModel = tools.map(({ name, description, inputSchema }) => ({ name, description, inputSchema }));
  return {
    tools,
    schemaBytes: Buffer.byteLength(JSON.stringify(seenByModel)),
    /**
     * The text of a tool's result. An error result throws.
     * @param {string} name
     * @param {Record<string, unknown>} input
     */
    async call(name, input) {
      const result = await client.callTool({ name, arguments: input }, undefined, { timeout: 180_000 });
      const parts = /** @type {{ type: string, text?: string }[]} */ (result.content);
      const text = parts.map((part) => (part.type === "image" ? "[screenshot]" : part.text)).join("\n");
      assert(!result.isError, `${name} ${JSON.stringify(input).slice(0, 300)}\n${text}`);
      return text;
    },
    close: () => client.close(),
  };
}

/** @param {string} target A folder or a URL. */
export async function harnessMcp(target, role = "generator") {
  const server = await mcp(HARNESS, ["mcp", target, `--role=${role}`]);
  return { ...server, run: (/** @type {string} */ program) => server.call(server.tools[0].name, { program }) };
}

export function playwrightMcp() {
  const flags = ["--headless", "--isolated", "--no-sandbox", `--executable-path=${CHROME}`];
  return mcp(process.execPath, [own("node_modules/@playwright/mcp/cli.js"), ...flags]);
}

export async function playwrightCore() {
  const browser = await chromium.launch({ executablePath: CHROME, env: ENV });
  return { page: await browser.newPage(), close: () => browser.close() };
}

/** Its native client is called directly, so that it does not pay for starting Node. */
export function agentBrowser() {
  const binary = own(`node_modules/agent-browser/bin/agent-browser-${process.platform}-${process.arch}`);
  chmodSync(binary, 0o755);
  const env = {
    AGENT_BROWSER_EXECUTABLE_PATH: CHROME,
    AGENT_BROWSER_SOCKET_DIR: folder(),
    AGENT_BROWSER_NO_VERSION_CHECK: "1",
    AGENT_BROWSER_IDLE_TIMEOUT_MS: "120000",
  };
  return {
    /** @type {(commands: string[][]) => Promise<{ success: boolean }[]>} */
    batch: async (commands) =>
      JSON.parse(await run(binary, ["batch", "--bail", "--json"], { env, input: JSON.stringify(commands) })),
    close: () => run(binary, ["close"], { env }),
  };
}
