// What a log says, whichever program wrote it. `reader/src/entry.rs` explains each kind.

export type Item =
  | { kind: "text"; role: "user" | "assistant" | "system"; text: string }
  | { kind: "piece"; text: string }
  | { kind: "thinking"; text: string }
  | { kind: "call"; id: string; name: string; input: string; gist: string }
  | { kind: "result"; id: string; output: string; isError: boolean }
  | { kind: "image"; source: string }
  | { kind: "note"; label: string; detail: string }
  | { kind: "subagent"; session: string }
  | { kind: "other"; json: string }
  | { kind: "damage"; text: string };

/** What is shown at a record's place. A record that holds a whole chat has several. */
export interface Entry {
  /** It is 0 if the entry is from the session that this one goes on from. */
  seq: number;
  /** The time that it states, in epoch milliseconds. */
  time: number | null;
  /** The model that spoke. */
  model: string | null;
  items: Item[];
  isTakenBack: boolean;
}
