/** @type {import("../script/kit").Shim} */
export default (call) => {
  const { get: readStore } = /** @type {PropertyDescriptor} */ (Object.getOwnPropertyDescriptor(globalThis, "store"));

  return {
    /** @param {unknown} result */
    submit(result) {
      try {
        call({ result: result ?? null });
      } catch (error) {
        // A long result that is nearly right need not be written twice.
        if (typeof result === "object" && readStore) readStore().rejected = result;
        throw error;
      }
    },
  };
};
