// The globals of the web platform that programs take for granted and QuickJS lacks.

/** @import { Call } from "../kit" */

const URL_PARTS = ["protocol", "username", "password", "host", "hostname", "port", "pathname", "search", "hash"];

/** @param {Call} call */
function urlClasses(call) {
  /** @type {WeakMap<object, { read(): string, write(query: string): void }>} The URLs that parameters belong to. */
  const owners = new WeakMap();

  class URLSearchParams {
    #query = "";

    /** @param {string | Iterable<unknown[]> | Record<string, unknown>} init */
    constructor(init = "") {
      if (typeof init === "string") this.#query = init;
      else this.#pairs = Symbol.iterator in init ? [...init] : Object.entries(init);
    }
    /** @returns {string[][]} */
    get #pairs() {
      return call({ op: "parseQuery", text: (owners.get(this)?.read() ?? this.#query).replace(/^\?/, "") });
    }
    /** @param {unknown[][]} pairs */
    set #pairs(pairs) {
      this.#query = call({ op: "formatQuery", pairs: pairs.map((pair) => pair.map(String)) });
      owners.get(this)?.write(this.#query);
    }
    get size() {
      return this.#pairs.length;
    }
    /** @param {string} name */
    getAll(name) {
      return this.#pairs.filter(([key]) => key === name).map(([, value]) => value);
    }
    /** @param {string} name */
    get(name) {
      return this.getAll(name)[0] ?? null;
    }
    /** @param {string} name */
    has(name) {
      return this.get(name) !== null;
    }
    /** @type {(name: string, value: unknown) => void} */
    append(name, value) {
      this.#pairs = [...this.#pairs, [name, value]];
    }
    /** @type {(name: string, value: unknown) => void} */
    set(name, value) {
      const at = this.#pairs.findIndex(([key]) => key === name);
      const others = this.#pairs.filter(([key]) => key !== name);
      this.#pairs = others.toSpliced(at < 0 ? others.length : at, 0, [name, String(value)]);
    }
    /** @param {string} name */
    delete(name) {
      this.#pairs = this.#pairs.filter(([key]) => key !== name);
    }
    keys() {
      return this.#pairs.map(([key]) => key).values();
    }
    values() {
      return this.#pairs.map(([, value]) => value).values();
    }
    entries() {
      return this.#pairs.values();
    }
    [Symbol.iterator]() {
      return this.entries();
    }
    /** @param {(value: string, key: string) => void} visit */
    forEach(visit) {
      for (const [key, value] of this.#pairs) visit(value, key);
    }
    toString() {
      return call({ op: "formatQuery", pairs: this.#pairs });
    }
    toJSON() {
      return this.toString();
    }
  }

  class URL {
    /** @type {Record<string, string>} */
    #parts;
    searchParams = new URLSearchParams();

    /** @param {unknown} text @param {unknown} [base] */
    constructor(text, base) {
      const parts = call({ op: "parseUrl", text: String(text), base: base === undefined ? null : String(base) });
      if (!parts) throw new TypeError(`Invalid URL: ${text}`);
      this.#parts = Object.fromEntries(parts);
      owners.set(this.searchParams, { read: () => this.#parts.search, write: (query) => this.#set("search", query) });
    }
    /** @type {(part: string, value: unknown) => void} */
    #set(part, value) {
      this.#parts = Object.fromEntries(call({ op: "setUrl", href: this.href, part, value: String(value) }));
    }
    static {
      for (const part of URL_PARTS) {
        Object.defineProperty(URL.prototype, part, {
          get() {
            return this.#parts[part];
          },
          set(value) {
            this.#set(part, value);
          },
        });
      }
    }
    get href() {
      return this.#parts.href;
    }
    set href(text) {
      this.#parts = new URL(text).#parts;
    }
    get origin() {
      return this.#parts.origin;
    }
    toString() {
      return this.href;
    }
    toJSON() {
      return this.href;
    }
  }
  return { URL, URLSearchParams };
}

/** @type {(value: any, copies: Map<unknown, unknown>) => any} */
function clone(value, copies) {
  if (typeof value === "function" || typeof value === "symbol")
    throw new TypeError(`a ${typeof value} cannot be cloned`);
  if (typeof value !== "object" || value === null) return value;
  if (copies.has(value)) return copies.get(value);
  if (value instanceof Date) return new Date(value);
  if (value instanceof RegExp) return new RegExp(value);
  if (value instanceof Error) return Object.assign(new Error(value.message), { name: value.name });
  if (value instanceof ArrayBuffer || ArrayBuffer.isView(value)) return /** @type {Uint8Array} */ (value).slice(0);
  /** @type {any} */
  const copy = value instanceof Map ? new Map() : value instanceof Set ? new Set() : Array.isArray(value) ? [] : {};
  copies.set(value, copy);
  if (value instanceof Map) for (const [key, member] of value) copy.set(clone(key, copies), clone(member, copies));
  else if (value instanceof Set) for (const member of value) copy.add(clone(member, copies));
  else for (const [key, member] of Object.entries(value)) copy[key] = clone(member, copies);
  return copy;
}

const randomDigit = () => Math.floor(Math.random() * 16).toString(16);

/** @param {Call} call */
export const webGlobals = (call) => ({
  ...urlClasses(call),
  structuredClone: (/** @type {unknown} */ value) => clone(value, new Map()),
  TextEncoder: class TextEncoder {
    encode(text = "") {
      const bytes = encodeURIComponent(String(text).toWellFormed()).match(/%..|./g) ?? [];
      return Uint8Array.from(bytes, (byte) =>
        byte.length > 1 ? Number.parseInt(byte.slice(1), 16) : byte.charCodeAt(0),
      );
    }
  },
  TextDecoder: class TextDecoder {
    /** @param {ArrayBuffer} bytes */
    decode(bytes) {
      return call({ op: "decodeText", bytes: [...new Uint8Array(bytes)] });
    }
  },
  crypto: {
    // For test data only: Math.random is no secret.
    randomUUID: () => "xxxxxxxx-xxxx-4xxx-8xxx-xxxxxxxxxxxx".replace(/x/g, randomDigit),
  },
});
