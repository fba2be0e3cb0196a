export default (call, kit) => ({
  note: (text) => void call({ op: "note", text }),
  fail: (message) => call({ op: "fail", message }),
  halt: () => call({ op: "halt" }),
  line: () => call({ op: "line" }),
  wait: (ms) => void call({ op: "wait", ms }),
  callBack: (callback) => callback(),
  quiet: { [kit.show]: () => "" },
  source: kit.source,
  atEnd: kit.atEnd,
  page: kit.guard("page", { goto() {}, reload() {} }, { waitForTimeout: "sleep(ms)" }),
  fs: kit.guard("fs", { read: (path) => `text of ${path}` }),
});
