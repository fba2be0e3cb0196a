// `checks` for the generator and the evaluator, and the evaluator's `check`, `fixture`, `finding` and `retract`.

/** @typedef {{ item: string, status: string, message?: string }} Result */

const PHASES = ["arrange", "act", "control", "assert"];

/** @type {import("../script/kit").Shim} */
export default (call, kit) => {
  /** @type {(result: Result) => string} */
  const line = ({ item, status, message }) =>
    `${item}: ${status}${message ? `\n  ${message.replaceAll("\n", "\n  ")}` : ""}`;

  /** @type {(results: Result[]) => string} */
  const lines = (results) => {
    const passed = results.filter(({ status }) => status === "pass").length;
    const others = results.filter(({ status }) => status !== "pass").map(line);
    return [`${passed} of ${results.length} checks pass`, ...others].join("\n");
  };

  /**
   * A result is printed as it comes, so that one inside a loop or a variable is not lost, and not again if the program
   * prints it too.
   * @type {<T extends object>(value: T, text: string) => T}
   */
  const reported = (value, text) => {
    kit.print(text);
    return Object.defineProperty(value, kit.show, { value: () => "" });
  };

  /** @type {(name: string, step: unknown) => string} */
  const member = (name, step) => {
    if (typeof step !== "function") throw new TypeError(`check: \`${name}\` must be a function`);
    const source = kit.source(step);
    return new RegExp(`^(async\\s+)?${name}\\s*\\(`).test(source) ? source : `${name}: ${source}`;
  };

  const checks = kit.guard("checks", {
    /** @param {string | string[]} [ids] */
    run(ids) {
      const results = call({ op: "replay", items: ids === undefined ? null : [ids].flat().map(String) });
      return reported(results, lines(results));
    },
    source: (/** @type {unknown} */ id) => call({ op: "source", item: String(id) }),
  });
  if (!call({ op: "isEvaluator" })) return { checks };

  return {
    checks,

    /** @type {(item: unknown, steps: Record<string, unknown>) => Result} */
    check(item, steps) {
      if (typeof steps?.assert !== "function") {
        throw new TypeError("check takes an id and an object: check(id, { arrange?, act?, control?, assert, why? })");
      }
      const { why, ...given } = steps;
      const unknown = Object.keys(given).find((name) => !PHASES.includes(name));
      if (unknown) throw new TypeError(`check: \`${unknown}\` is not one of ${PHASES.join(", ")} and why`);
      const members = Object.entries(given).flatMap(([name, step]) => (step ? [[name, member(name, step)]] : []));
      const result = call({ op: "check", item: String(item), steps: Object.fromEntries(members), why });
      return reported(result, line(result));
    },

    /** @type {(name: string, ...args: unknown[]) => unknown} */
    fixture(name, ...args) {
      if (typeof args[0] !== "function") {
        const steps = Function(`return ${call({ op: "readFixture", name })}`)();
        return steps(...args);
      }
      for (const result of call({ op: "saveFixture", name, source: kit.source(args[0]) })) kit.print(line(result));
      return undefined;
    },

    finding: (/** @type {unknown} */ defect) => call({ op: "finding", defect }),
    retract: (/** @type {string} */ finding, /** @type {string} */ why) => void call({ op: "retract", finding, why }),
  };
};
