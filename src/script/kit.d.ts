// What a shim is given. A shim is a module like this:
//
//   /** @type {import("../script/kit").Shim} */
//   export default (call, kit) => ({ fs: kit.guard("fs", { read: (path) => call({ op: "read", path }) }) });

/** Sends a request to the shim's own handler as JSON, and returns its reply. Throws what the handler throws. */
export type Call = (request: unknown) => any;

export interface Kit {
  /**
   * Makes reading an unknown member of `object` throw an error that names the nearest right one. It works on a class's
   * prototype too, and costs nothing for known members. `hints` says what to use in place of well-known wrong names.
   */
  guard<T extends object>(name: string, object: T, hints?: Record<string, string>): T;
  /** A function's text as the program wrote it. For a method, that is `name() {…}`. */
  source(fn: Function): string;
  /** A value as a top-level expression is printed: a string as it is, data as compact JSON. */
  format(value: unknown): string;
  /** Prints values on one line, as `console.log` does. */
  print(...values: unknown[]): void;
  /** The key of a method that returns the text to print for its object. At the top level, "" prints nothing. */
  readonly show: symbol;
  /** Runs `callback` when the program has ended, however it did. Only this shim's `call` and `print` work then. */
  atEnd(callback: () => void): void;
}

/** Returns the globals that it defines. Getters and setters among them are kept as such. */
export type Shim = (call: Call, kit: Kit) => Record<string, unknown>;
