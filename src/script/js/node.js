// Habits from Node.js, Playwright and the browser: each one works, or its error names the right call.

/** @import { Call, Kit } from "../kit" */

const OPEN_PAGE = "`page` is already open: use it directly";
const IN_PAGE = "It exists only in the page: use page.evaluate(() => …)";
const RELATIVE = "Paths are relative to the app's folder";

/** @type {Record<string, string>} */
const INSTEAD = {
  browser: OPEN_PAGE,
  chromium: OPEN_PAGE,
  context: OPEN_PAGE,
  playwright: OPEN_PAGE,
  puppeteer: OPEN_PAGE,
  document: IN_PAGE,
  window: IN_PAGE,
  localStorage: IN_PAGE,
  Intl: IN_PAGE,
  fetch: "Use http.get(path), http.post(path, { json }) and so on",
  axios: "Use http.get(path), http.post(path, { json }) and so on",
  child_process: "Use sh(command)",
  exec: "Use sh(command)",
  execSync: "Use sh(command)",
  process: "Use sh(command) for the environment, console.log to print and `return` to stop",
  Buffer: "Use TextEncoder, TextDecoder, btoa and atob",
  __dirname: RELATIVE,
  path: RELATIVE,
  assert: "Use expect(value), or throw an Error",
};

/**
 * What to add to a ReferenceError.
 * @type {(message: string, hosted: object, call: Call) => string}
 */
export function explainUndefined(message, hosted, call) {
  const [, name, problem] = /^'?([^\s']+)'? is not (defined|initialized)/.exec(message) ?? [];
  if (!name) return "";
  if (problem === "initialized") return name in hosted ? `\`${name}\` is a global already: do not declare it` : "";
  if (Object.hasOwn(INSTEAD, name)) return INSTEAD[name];
  const nearest = call({ op: "nearest", name, among: Object.keys(hosted) });
  const rule = "Define functions before use; only `store` outlives a program";
  return nearest ? `Did you mean ${nearest}? ${rule}` : rule;
}

/** @param {string[]} parts */
function join(...parts) {
  /** @type {string[]} */
  const kept = [];
  for (const part of parts.join("/").split("/")) {
    if (part === ".." && kept.length > 0 && kept.at(-1) !== "..") kept.pop();
    else if (part !== "" && part !== ".") kept.push(part);
  }
  return (parts[0]?.startsWith("/") ? "/" : "") + kept.join("/") || ".";
}

const path = {
  sep: "/",
  join,
  /** @type {(file: string) => string} */
  dirname: (file) => join(file, ".."),
  /** @type {(file: string, suffix?: string) => string} */
  basename(file, suffix = "") {
    const name = join(file).split("/").at(-1) ?? "";
    return suffix && name.endsWith(suffix) ? name.slice(0, -suffix.length) : name;
  },
  /** @type {(file: string) => string} */
  extname: (file) => /[^/](\.[^./]*)$/.exec(file)?.[1] ?? "",
};

/** @type {(hosted: Record<string, unknown>, guard: Kit["guard"]) => (specifier: string) => unknown} */
export function createRequire(hosted, guard) {
  guard("path", path);
  return (specifier) => {
    const name = String(specifier).replace(/^node:|\/promises$/g, "");
    if (name === "path") return path;
    if (name === "fs" && "fs" in hosted) return hosted.fs;
    if (name === "@playwright/test" && "expect" in hosted) return guard(name, { expect: hosted.expect });
    const globals = Object.keys(hosted).join(", ");
    const advice = Object.hasOwn(INSTEAD, name) ? INSTEAD[name] : `The globals are: ${globals}`;
    throw new Error(`there is no module "${specifier}" in a program. ${advice}`);
  };
}
