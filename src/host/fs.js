/** @typedef {{ path: string, line: number, text: string }} Hit */

const HINTS = {
  readdir: 'fs.list("folder/*")',
  readdirSync: 'fs.list("folder/*")',
  glob: "fs.list(glob)",
  globSync: "fs.list(glob)",
  mkdir: "fs.write(path, text), which creates folders",
  mkdirSync: "fs.write(path, text), which creates folders",
  rm: "fs.remove(path)",
  rmSync: "fs.remove(path)",
  unlinkSync: "fs.remove(path)",
  append: "fs.write(path, fs.read(path) + text)",
  appendFileSync: "fs.write(path, fs.read(path) + text)",
  rename: 'sh("mv old new")',
  renameSync: 'sh("mv old new")',
  copyFileSync: 'sh("cp old new")',
  statSync: 'fs.exists(path) or sh("stat path")',
  promises: "fs.read(path) and fs.write(path, text), which need no await",
};

/** @type {import("../script/kit").Shim} */
export default (call, kit) => {
  /** @type {(path: string, lines?: { from?: number, to?: number } | string) => string} */
  const read = (path, lines) => {
    if (typeof lines === "number") throw new TypeError("fs.read takes its lines as { from, to }");
    const { from, to } = (typeof lines === "object" && lines) || {};
    return call({ op: "read", path, from, to });
  };
  /** @type {(path: string, text: string) => void} */
  const write = (path, text) => {
    if (typeof text !== "string") throw new TypeError("fs.write takes a path and a string; JSON.stringify data first");
    call({ op: "write", path, text });
  };
  /** @type {(path: string) => boolean} */
  const exists = (path) => call({ op: "exists", path });

  const fs = {
    read,
    write,
    exists,
    /** @type {(glob?: string) => string[]} */
    list: (glob) => call({ op: "list", glob }),
    /** @type {(pattern: string | RegExp, glob?: string) => Hit[]} */
    grep(pattern, glob) {
      const sought = pattern instanceof RegExp ? { source: pattern.source, flags: pattern.flags } : pattern;
      /** @type {Hit[]} */
      const hits = call({ op: "grep", pattern: sought, glob });
      const show = () => hits.map(({ path, line, text }) => `${path}:${line}: ${text}`).join("\n") || "[]";
      return Object.defineProperty(hits, kit.show, { value: show });
    },
    /** @type {(path: string, oldText: string, newText: string) => void} */
    edit(path, oldText, newText) {
      if (typeof oldText !== "string" || typeof newText !== "string")
        throw new TypeError("fs.edit takes a path and two strings: the old text and the new");
      call({ op: "edit", path, old: oldText, new: newText });
    },
    /** @type {(path: string) => void} */
    remove: (path) => void call({ op: "remove", path }),
    /** @type {() => string[]} */
    applyPending: () => call({ op: "applyPending" }),
  };
  // Node's names, where they mean the same.
  const aliases = { readFile: read, readFileSync: read, writeFile: write, writeFileSync: write, existsSync: exists };
  return { fs: kit.guard("fs", Object.assign(fs, aliases), HINTS) };
};
