/** @typedef {{ json?: unknown, body?: string, headers?: Record<string, unknown>, service?: string }} Options */

const OPTIONS = ["json", "body", "headers", "service"];
const HINTS = { body: "response.text or response.json", data: "response.json", ok: "response.status" };

/** @param {string} text */
function parse(text) {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** @type {import("../script/kit").Shim} */
export default (call, kit) => {
  /** @type {(verb: string, path: string, options?: Options) => object} */
  function request(verb, path, options = {}) {
    if (typeof path !== "string" || typeof options !== "object" || options === null)
      throw new TypeError(`http.${verb} takes a path and options, as in http.${verb}("/api/items", { headers })`);
    const unknown = Object.keys(options).find((name) => !OPTIONS.includes(name));
    if (unknown) throw new TypeError(`http.${verb}: there is no option \`${unknown}\`; data goes in { json: … }`);
    const { json, body, headers = {}, service } = options;
    if (body !== undefined && (json !== undefined || typeof body !== "string"))
      throw new TypeError(`http.${verb}: give either \`json\`, or a string as \`body\``);

    const type = json === undefined ? [] : [["content-type", "application/json"]];
    const given = Object.entries(headers).map(([name, value]) => [name, String(value)]);
    const response = call({ verb, path, service, body: body ?? JSON.stringify(json), headers: [...type, ...given] });
    response.json = parse(response.text);
    // Headers, and the body twice over, are seldom what a reader wants.
    const show = () => `${response.status} ${response.headers.location ?? response.text}`.trimEnd();
    return kit.guard("response", Object.defineProperty(response, kit.show, { value: show }), HINTS);
  }

  const verbs = ["get", "post", "put", "patch", "delete"].map((verb) => [verb, request.bind(undefined, verb)]);
  return { http: kit.guard("http", Object.fromEntries(verbs)) };
};
