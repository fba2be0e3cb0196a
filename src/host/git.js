/** @type {import("../script/kit").Shim} */
export default (call, kit) => {
  const git = {
    /** @param {string} message */
    commit(message) {
      if (typeof message !== "string") throw new TypeError('git.commit takes a message, as in git.commit("Add tags")');
      return call(message);
    },
  };
  return { git: kit.guard("git", git, { add: "git.commit(message), which takes every file" }) };
};
