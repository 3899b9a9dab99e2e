// What a thread's log holds. Records refer to one another by `seq`.

import type { Packed } from "./packed.js";

export interface Address {
  ns: string;
  id: string;
}

/** A value that is a list, or has one as its `member`, less the first `keep` items, which a channel has. */
export interface Borrowing {
  json: unknown;
  start: { member?: string; channel: Channel; keep: number };
}

export type Stored = Packed | Borrowing;

/** A channel's value, which later checkpoints share until it changes. */
export interface ValueEvent {
  type: "value";
  channel: string;
  value: Stored;
}

/** A channel's value that is a list, as the difference from an earlier one. */
export interface ItemsEvent {
  type: "items";
  channel: string;
  /** The `seq` of that earlier value. */
  base: number;
  /** How many of its items stay. */
  keep: number;
  /** What follows them. */
  items: unknown[];
}

export interface Channel {
  name: string;
  version: string | number;
  /** The `seq` of its value. */
  at: number;
  /** For a list, the `seq` of the last value that has all its items, and the log's size before that record. */
  whole?: { at: number; offset: number };
}

export interface CheckpointEvent extends Address {
  type: "checkpoint";
  parent: string | undefined;
  /** Without its values. */
  checkpoint: Packed;
  metadata: Packed;
  channels: Channel[];
}

export interface WritesEvent extends Address {
  type: "writes";
  task: string;
  path: string;
  writes: { index: number; channel: string; value: Stored }[];
}

export type Event = ValueEvent | ItemsEvent | CheckpointEvent | WritesEvent;

/** The records of one checkpoint, which a document lists. Its writes may be stored before it is. */
export interface Entry extends Address {
  at?: number;
  writes: number[];
}
