/** @type {import("../script/kit").Shim} */
export default (call, kit) => {
  const app = {
    /** @param {string} [service] */
    url: (service) => call({ op: "url", service }),
    /** @param {{ emptyData?: boolean }} [options] */
    restart(options = {}) {
      if (typeof options !== "object" || Object.keys(options).some((name) => name !== "emptyData"))
        throw new TypeError("app.restart takes nothing, or { emptyData: true }");
      call({ op: "restart", emptyData: Boolean(options.emptyData) });
    },
    /** @param {string} [service] */
    logs: (service) => call({ op: "logs", service }),
  };
  const hints = { start: "app.url(), which starts it", reset: "app.restart({ emptyData: true })" };
  return { app: kit.guard("app", app, hints) };
};
