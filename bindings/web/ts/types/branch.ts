import type { Cursor } from "./log.js";

/**
 * A history of a session that is not the live one: what a rewind or a replace kept, or what another device
 * wrote while the two were apart.
 */
export interface Branch {
  /** The cursor of its last record, so it is the same in every copy of the session. */
  id: Cursor;
  /** The record after which it leaves the live log, or `0-00000000` if the two have none in common. */
  from: Cursor;
  /** How many records it has after that. */
  records: number;
  /** The time of its last record, in epoch seconds. */
  ts: number;
}

/** The option of a rewind or a replace that makes a branch. */
export interface Keep {
  /** Keeps the records that leave the log, as a branch. The first raises the store to format 2, which 1.0 refuses. */
  keep?: boolean | undefined;
}

/** Options of a switch to a branch. */
export interface SwitchOptions {
  /** Switches only if this is the log's last record, and fails with `Conflict` if not. */
  expect?: Cursor | number | undefined;
}
