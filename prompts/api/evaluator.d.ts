/**
 * The evidence for an item or a finding. It runs from its source text, so it sees no outer variables, in a browser of its
 * own, on the date of its first run, with data as after a first start. `page` opens "/" when first used. It prints its
 * result and never throws. It is admitted when it passes twice and fails its knockout: `assert` must fail once the last
 * input of `act` is left out (a press to its release is one input; reloads and clock calls stay). An uncaught error or
 * a blank page fails it.
 */
function check<T>(item: string, steps: {
  arrange?(): T; // may return anything, locators too
  /** What the user does, ending with the input under test. No `evaluate` or `sh`. Absent for a `presence` item. */
  act?(arranged: T);
  /** For "must be refused": the gestures of `act` with valid input. Run in its place, it must make `assert` fail. */
  control?(arranged: T);
  assert(arranged: T); // must itself read `page`, `http` or `db`, and call `expect`; sends no input
  why?: string; // needed to replace a check that has failed on this commit
}): { item; status: "pass" | "fail" | "unverified"; message? };
/** With a function, saves steps that checks share, and retries failed checks that use them. Otherwise runs them, and returns what they do: helpers too. */
function fixture(name: string, ...stepsOrArguments);
/**
 * A defect, in or outside the contract; returns its id. A blocking one fails its `items`, even where a check passed.
 * It stays open until it is retracted, or a check that fails on this commit is later admitted for it or its items.
 */
function finding(defect: { summary; blocking: boolean; items?: string[]; where?; fix? }): string;
function retract(finding: string, why: string);
