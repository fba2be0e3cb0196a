/** @type {import("../script/kit").Shim} */
export default (call, kit) => ({
  db: kit.guard("db", {
    /** @type {(sql: string, params?: unknown[]) => object[]} */
    query(sql, params = []) {
      if (typeof sql !== "string" || !Array.isArray(params))
        throw new TypeError('db.query takes SQL and a list, as in db.query("SELECT * FROM t WHERE id = ?", [1])');
      return call({ sql, params });
    },
  }),
});
