// Runs a JavaScript program. Each top-level statement runs as soon as you have written it. Calls are synchronous
// (`await` is allowed, never needed). A throw or a top-level `return` ends it and cancels the rest of your reply; what
// ran stays done. Top-level expressions are printed, bare, up to 40 KB in all. Among many, and inside blocks, use
// console.log(label, value). Define functions before use. There are no modules. Paths are relative to the app's folder;
// times are in ms.
// Directives stand at column 0, between statements. Block bodies are raw text, with no escaping:
// @step Doing this now      (progress line for the user)
// @text name                (binds the lines up to `// @end` to the constant `name`)
type Match = string | RegExp;
/** JSON that survives from one program to the next. Variables do not. */
const store: Record<string, any>;
function sleep(ms: number);
{% if in_run %}
/** Ends the step. A wrong shape throws, says what to mend, and leaves the value in `store.rejected`. */
function submit(result: object): never;
{% endif %}
const fs: {
  read(path: string, lines?: { from?: number; to?: number }): string;
  list(glob?: string): string[]; exists(path: string): boolean;
  grep(pattern: Match, glob?: string): { path; line; text }[];
{% if role == "generator" %}
  write(path, text); edit(path, oldText, newText); remove(path);
  /** Applies the complete blocks that your last program had sent but never reached. */
  applyPending(): string[];
{% endif %}
};
