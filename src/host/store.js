/** @type {import("../script/kit").Shim} */
export default (call, kit) => {
  /** @type {object | undefined} */
  let store;

  kit.atEnd(() => {
    try {
      if (store) call({ op: "save", json: JSON.stringify(store) });
    } catch (error) {
      kit.print(`warning: \`store\` was not saved: ${/** @type {Error} */ (error).message}`);
    }
  });

  return {
    get store() {
      store ??= JSON.parse(call({ op: "load" }) ?? "{}");
      return store;
    },
  };
};
