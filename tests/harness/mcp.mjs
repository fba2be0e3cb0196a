// Drives `harness mcp` with the protocol's own client. Its arguments are the server's command.
import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";

const [command, ...args] = process.argv.slice(2);
const client = new Client({ name: "test", version: "1" });
await client.connect(new StdioClientTransport({ command, args, env: process.env }));
const run = (program, options) => client.callTool({ name: "run", arguments: { program } }, undefined, options);

const { tools } = await client.listTools();
assert.deepEqual(
  tools.map((tool) => [tool.name, tool.inputSchema.required]),
  [["run", ["program"]]],
);
assert.match(tools[0].description, /getByRole/);

const steps = [];
const shown = await run("// @step Looking\npage.getByText('Add').click(); page.screenshot(); store.seen = 7", {
  onprogress: ({ message }) => steps.push(message),
});
const picture = shown.content.find((part) => part.type === "image");
assert.deepEqual([steps, picture.mimeType], [["Looking"], "image/jpeg"]);
assert.equal(Buffer.from(picture.data, "base64").readUInt16BE(), 0xffd8);

const stop = new AbortController();
const endless = run("// @step Waiting\nsh('sleep 600'); fs.write('late.txt', '')", {
  signal: stop.signal,
  onprogress: () => stop.abort(),
});
await assert.rejects(endless);

const later = await run("[store.seen, page.getByRole('status').textContent()].join()");
assert.equal(later.content[0].text.trim(), "7,1");
assert.ok(!existsSync("late.txt"));

const thrown = await run("throw new Error('no')");
assert.deepEqual([thrown.isError, thrown.content[0].text.split("\n")[0].slice(0, 10)], [true, "line 1: no"]);
await client.close();
