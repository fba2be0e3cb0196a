// Where things are, and scratch folders that go when the process does.

import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";

/** @typedef {Record<string, string>} Files Texts by relative path. */

const scratch = mkdtempSync(join(tmpdir(), "benches-"));
process.on("exit", () => rmSync(scratch, { recursive: true, force: true }));
process.on("SIGINT", () => process.exit(130));

/** @param {string} path Relative to `benches/`. */
export const own = (path) => fileURLToPath(new URL(`../${path}`, import.meta.url));

/**
 * A new folder that holds these files.
 * @param {Files} files
 */
export function folder(files = {}) {
  const dir = mkdtempSync(join(scratch, "x"));
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(join(dir, path)), { recursive: true });
    writeFileSync(join(dir, path), text);
  }
  return dir;
}
