/** @typedef {{ cwd?: string, timeout?: number, check?: boolean, env?: Record<string, unknown> }} Options */

/** @type {import("../script/kit").Shim} */
export default (call, kit) => ({
  /** @type {(command: string, options?: Options) => object} */
  sh(command, options = {}) {
    if (typeof command !== "string" || typeof options !== "object" || Array.isArray(options))
      throw new TypeError('sh takes one string and options, as in sh("npm test", { cwd: "web" })');
    const { cwd, timeout, check, env = {} } = options ?? {};
    const variables = Object.entries(env).map(([name, value]) => [name, String(value)]);
    const result = call({ command, cwd, timeout, check, env: variables });
    const show = () => {
      const status = result.code === 0 ? "" : `[exit ${result.code}]`;
      return [result.stdout.trimEnd(), result.stderr.trimEnd(), status].filter(Boolean).join("\n") || "[exit 0]";
    };
    Object.defineProperties(result, { [kit.show]: { value: show }, toString: { value: () => result.stdout } });
    const ofText = ["trim", "split", "includes", "match", "slice", "replace", "length"];
    const hints = Object.fromEntries(ofText.map((name) => [name, `sh(…).stdout.${name}`]));
    return kit.guard("sh(…)", result, { ...hints, exitCode: "sh(…).code", status: "sh(…).code" });
  },
});
