// What one event says, whichever program wrote it. `bindings/cli/src/conversation` has the same rules for
// the terminal, and `tests/conversations` holds both to the same results.

export type Role = "user" | "assistant" | "system";

export type Item =
  /** A `piece` joins the one before it, if that is a piece too. */
  | { kind: "text"; role: Role; text: string; isPiece?: boolean }
  | { kind: "thinking"; text: string }
  | { kind: "call"; id: string; name: string; input: unknown }
  | { kind: "result"; id: string; output: string; isError: boolean }
  /** A URL, or the hash of an attachment. */
  | { kind: "image"; source: string }
  | { kind: "note"; text: string }
  /** Something that is shown as the JSON that it is. */
  | { kind: "other"; value: unknown };

/** A record's place in a log that is a tree. */
export interface Link {
  id: string;
  parent: string | null;
}

export interface Reading {
  /** None for a line of bookkeeping. */
  items: Item[];
  link: Link | undefined;
  /** The name that it gives its session. */
  title: string | undefined;
  /** The model that spoke. */
  model: string | undefined;
  /** The time that it states, in epoch milliseconds. */
  time: number | undefined;
}

export type Fields = Partial<Record<string, unknown>>;

export function fields(value: unknown): Fields {
  return typeof value === "object" && value !== null ? value : {};
}

export function list(value: unknown): unknown[] {
  return Array.isArray(value) ? value : [];
}

/** The first of these that is a string. */
export function string(...values: unknown[]): string | undefined {
  return values.find((value) => typeof value === "string");
}

export function text(role: Role, said: unknown): Item[] {
  return typeof said === "string" && said.trim() ? [{ kind: "text", role, text: said }] : [];
}

export function thinking(thought: unknown): Item[] {
  return typeof thought === "string" && thought.trim() ? [{ kind: "thinking", text: thought }] : [];
}

export function note(...words: unknown[]): Item[] {
  return [{ kind: "note", text: words.filter((word) => typeof word === "string").join(": ") }];
}

/** Some programs keep a call's arguments as JSON in a string. */
export function call(id: unknown, name: unknown, input: unknown): Item[] {
  return [
    { kind: "call", id: string(id) ?? "", name: string(name) ?? "tool", input: unwrapped(input) },
  ];
}

function unwrapped(input: unknown): unknown {
  if (typeof input !== "string" || !input.startsWith("{")) return input ?? null;
  try {
    return JSON.parse(input);
  } catch {
    return input;
  }
}
