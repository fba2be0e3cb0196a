// What the Rust side sends to the page and gets back. `locator.rs` and `call.rs` hold the other half.

export type Pattern = string | { source: string; flags: string };
export type Point = { x: number; y: number };
export type Rect = Point & { width: number; height: number };

export type RoleStep = {
  by: "role";
  role: string;
  name?: Pattern;
  exact?: boolean;
  includeHidden?: boolean;
  level?: number;
  checked?: boolean;
  disabled?: boolean;
  expanded?: boolean;
  pressed?: boolean;
  selected?: boolean;
};
export type FilterStep = {
  by: "filter";
  hasText?: Pattern;
  hasNotText?: Pattern;
  has?: Step[];
  hasNot?: Step[];
  visible?: boolean;
};
export type Step =
  | RoleStep
  | FilterStep
  | { by: "css"; css: string }
  | { by: "text" | "label"; text: Pattern; exact?: boolean }
  | { by: "attribute"; name: string; text: Pattern; exact?: boolean }
  | { by: "nth"; index: number }
  | { by: "closest"; css?: string }
  | { by: "or" | "and"; other: Step[] }
  | { by: "choice"; text: string };

export type State =
  | "visible"
  | "hidden"
  | "attached"
  | "enabled"
  | "disabled"
  | "editable"
  | "checked"
  | "focused"
  | "empty"
  | "inViewport";

export type Query =
  | { read: "count" | "text" | "innerText" | "html" | "texts" | "innerTexts" | "value" | "box" }
  | { read: "attribute"; name: string }
  | { read: "state"; state: State };

export type Matcher =
  | { to: "be"; state: State }
  | { to: "count"; count: number }
  | { to: "text"; text: Pattern | Pattern[]; contains: boolean; ignoreCase: boolean }
  | { to: "value" | "class" | "name" | "url" | "title"; text: Pattern }
  | { to: "containClass"; text: string }
  | { to: "attribute"; name: string; text?: Pattern }
  | { to: "css"; name: string; text: Pattern };

export type FaultKind = "usage" | "noMatch" | "ambiguous" | "notActionable" | "mismatch";
export type Depth = "input" | "action" | "reading";
export type Upload = { name: string; mime: string; base64: string };
export type ClockState = { offset: number; pausedAt?: number };
export type Boot = { clock: ClockState; seed: number; fresh: boolean };
export type Message = { clock: ClockState } | "download";

/** What is known about where an element was written. */
export type Clues = {
  tag: string;
  id: string;
  classes: string[];
  attributes: string[][];
  text: string;
  selectors: string[];
};
export type Sighting = { sensor: string; message: string; element?: string; clues?: Clues };
