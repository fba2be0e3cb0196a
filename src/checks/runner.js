// `check` and `fixture` as a check's own source sees them, in the fresh realm of one run.

/** @typedef {(arranged?: unknown) => unknown} Step */
/** @typedef {{ arrange?: Step, act?: Step, control?: Step, assert: Step }} Steps */

/** @type {import("../script/kit").Shim} */
export default (call) => {
  /** @type {Map<string, Function>} */
  const fixtures = new Map();

  /**
   * Once an input is left out, the rest of `act` may well fail. It is `assert` that has to.
   * @type {(act: Step, arranged: unknown) => Promise<void>}
   */
  const attempt = async (act, arranged) => {
    call({ op: "enter", phase: "act" });
    try {
      await act(arranged);
    } catch {
      call({ op: "stumble" });
    }
  };

  return {
    /** @type {(name: string, ...args: unknown[]) => unknown} */
    fixture(name, ...args) {
      if (typeof args[0] === "function") return void fixtures.set(name, args[0]);
      const steps = fixtures.get(name);
      if (!steps) throw new Error(`there is no fixture "${name}"; save it first, and write its name as a plain string`);
      try {
        return steps(...args);
      } catch (error) {
        // What the app got wrong is best told by the call, which has the values. A slip in the code is where it is.
        if (error instanceof Error && error.name === "Error") error.stack = new Error().stack;
        throw error;
      }
    },

    /** @type {(item: string, steps: Steps) => Promise<void>} */
    async check(_item, { arrange, act, control, assert }) {
      /** @type {"whole" | "control" | "knockout" | "rehearsal"} */
      const plan = call({ op: "begin", act: Boolean(act), control: Boolean(control) });
      const arranged = await arrange?.();
      if (control && plan === "control") {
        call({ op: "enter", phase: "control" });
        await control(arranged);
      } else if (act && plan === "whole") {
        call({ op: "enter", phase: "act" });
        await act(arranged);
      } else if (act) {
        if (plan === "rehearsal") await attempt(act, arranged);
        await attempt(act, arranged);
      }
      call({ op: "enter", phase: "assert" });
      await assert(arranged);
    },
  };
};
