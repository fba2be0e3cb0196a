// Loaded into every Node process of a service. It keeps servers on 127.0.0.1, where `listen(port)` alone would take
// every address, and `localhost` may mean ::1.

const { Server } = require("node:net");

const listen = Server.prototype.listen;
let forcedPort = Number(process.env.HARNESS_FORCE_PORT);

/**
 * In an app with no manifest, the first server that asks for a fixed port gets $PORT.
 * @param {unknown} asked
 */
function port(asked) {
  const wanted = Number(asked ?? 0);
  if (!wanted || !forcedPort) return wanted;
  const given = forcedPort;
  forcedPort = 0;
  return given;
}

/** @param {any[]} args */
Server.prototype.listen = function (...args) {
  const [first, ...rest] = args;
  const callbacks = args.filter((argument) => typeof argument === "function");
  if (first && typeof first === "object") {
    if (!("port" in first)) return listen.apply(this, args);
    return listen.call(this, { ...first, port: port(first.port), host: "127.0.0.1", ipv6Only: false }, ...rest);
  }
  const isSocketPath = typeof first === "string" && Number.isNaN(Number(first));
  if (isSocketPath) return listen.apply(this, args);
  return listen.call(this, port(typeof first === "function" ? 0 : first), "127.0.0.1", ...callbacks);
};
