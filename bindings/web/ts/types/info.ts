import type { LogkeelError } from "./error.js";
import type { Cursor } from "./log.js";

/** What is known of a session, apart from its records and documents. Times are epoch seconds. */
export interface SessionInfo<T = unknown> {
  /** Its ID, or in a list its name in storage if damage hides the ID. */
  id: string;
  /** Its title. */
  title: string | null;
  /** Its tags, each once. */
  tags: string[];
  /** The agent that it belongs to. */
  agent: string | null;
  /** The actor that owns it, and whose erasure removes it. */
  actor: string | null;
  /** Other actors who take part. */
  actors: string[];
  /** Its team. */
  team: string | null;
  /** The caller's own values. */
  custom: Record<string, unknown>;
  /** Where it was imported from, or `null`. */
  source: unknown;
  /** What it was forked from. */
  parent: Parent | null;
  /** How many seconds it may be idle before `removeExpired` removes it. */
  ttl: number | null;
  /** How many records it is trimmed to, by an append that finds it over that by a quarter. */
  cap: number | null;
  /** When it was created, if that is known. */
  created: number | null;
  /** The time of its last record or document, or else of its creation. */
  lastActive: number;
  /** How many records it has, counting any that damage hides or has destroyed. */
  records: number;
  /** The cursor of its last record. */
  cursor: Cursor;
  /** The size of its log. */
  bytes: number;
  /** The document that a list was asked to bring along. */
  document: SessionDocument<T> | null;
  /** In a list, what kept it from being read in full. */
  error: LogkeelError | null;
}

/** Where a fork branched off. That session may since have changed or gone. */
export interface Parent {
  /** The session's ID. */
  id: string;
  /** The last record that the two had in common. */
  cursor: Cursor;
}

/**
 * Fields of a session's info to set, or to clear with `null`. The others stay as they are, even if
 * another writer has just changed them. So do the members of `custom` that it doesn't name.
 */
export type InfoChange = {
  [
    Field in
      | "title"
      | "tags"
      | "agent"
      | "actor"
      | "actors"
      | "team"
      | "custom"
      | "source"
      | "parent"
      | "ttl"
      | "cap"
      | "created"
      | "lastActive"
  ]?: Readonly<SessionInfo[Field]> | null | undefined;
};

/** A named JSON value of a session. */
export interface SessionDocument<T = unknown> {
  /** Its name, which may be any text. */
  name: string;
  /** A number that is higher after each write, though not always by one. */
  version: number;
  /** When it was written. */
  ts: number;
  /** The place in the log that it was taken at. To resume, load it and read after this. */
  cursor: Cursor | null;
  /** Its content. */
  value: T;
}

/** Which sessions to list or search. They must pass every filter. */
export interface SessionFilter {
  /** Only this agent's. Those that name none belong to `""`. */
  agent?: string | undefined;
  /** Only those that this actor owns. */
  actor?: string | undefined;
  /** Only this team's. */
  team?: string | undefined;
  /** Only those that have all of these tags. */
  tags?: readonly string[] | undefined;
  /** Only those created at or after this time. */
  createdAfter?: number | undefined;
  /** Only those created at or before this time. */
  createdBefore?: number | undefined;
  /** Only those last active at or after this time. */
  activeAfter?: number | undefined;
  /** Only those last active at or before this time. */
  activeBefore?: number | undefined;
  /** Only the forks of the session with this ID. */
  parent?: string | undefined;
  /** Only those whose `custom` has each of these members, with an equal value. `null` takes those that lack it. */
  custom?: Readonly<Record<string, unknown>> | undefined;
}

/** Options of a list. */
export interface ListOptions extends SessionFilter {
  /** Lists at most this many sessions. */
  limit?: number | undefined;
  /** Goes on from an earlier page's `next`. */
  after?: string | null | undefined;
  /** Only those that have this document, which comes along as each item's `document`. */
  withDocument?: string | undefined;
}

/** One page of the session list. */
export interface Listing<T = unknown> {
  /** The sessions, most recently active first, then by ID. */
  items: SessionInfo<T>[];
  /** What to pass as `after` for the next page, if the limit left any out. */
  next: string | null;
}

/** A title or an event that holds the text searched for. */
export interface Hit {
  /** The session's ID. */
  session: string;
  /** The number of the event's record, or `null` for the title. */
  seq: number | null;
  /** That record's cursor. */
  cursor: Cursor | null;
  /** The first match in it, with up to 40 characters on each side, and `…` where there were more. */
  snippet: string;
  /** A branch that has the record, if that is not live. */
  branch?: Cursor;
}
