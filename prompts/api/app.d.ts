/** Sandboxed. Throws on a non-zero exit unless `check` is false. Nothing that it starts outlives it. */
function sh(command: string, options?: { cwd?; timeout?; check? }): { code; stdout; stderr };
/** `page`, `http` and `db` start the app when first used. */
const app: { url(service?): string; restart(options?: { emptyData?: boolean }); logs(service?): string };
const http: Record<"get" | "post" | "put" | "patch" | "delete",
  (path, options?: { json?; body?; headers?; service? }) => { status; headers; text; json? }>;
/** Read-only, on the SQLite file in $DATA_DIR. */
const db: { query(sql, params?): object[] };
/** Replays saved checks, those named or all, and prints what failed. */
const checks: { run(ids?: string[]): { item; status; message? }[]; source(id): string };
