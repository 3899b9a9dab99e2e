// Handing statuses to a consumer that may be slow, and to other tabs.

import type { SyncStatus } from "./types.js";
import { Cue } from "./waiting.js";

/** The most statuses that wait for a consumer which has stopped asking. */
const MOST_WAITING = 1000;

const isNotable = ({ state, report }: SyncStatus) =>
  (state !== "syncing" || report?.done === report?.total) &&
  (report?.conflicts.length ?? 0) + (report?.problems.length ?? 0) > 0;

/** A consumer gets the latest status, and each earlier one whose report it would otherwise miss. */
export class Statuses {
  readonly #waiting: SyncStatus[] = [];
  readonly #cue = new Cue();
  #end: { error?: unknown } | undefined;

  push(status: SyncStatus): void {
    const last = this.#waiting.at(-1);
    if (last && !isNotable(last)) this.#waiting.pop();
    if (this.#waiting.push(status) > MOST_WAITING) this.#waiting.shift();
    this.#cue.give();
  }

  end(end: { error?: unknown }): void {
    this.#end = end;
    this.#cue.give();
  }

  async *all(): AsyncGenerator<SyncStatus, void> {
    for (;;) {
      const next = this.#waiting.shift();
      if (next) yield next;
      else if (!this.#end) await this.#cue.wait();
      else if ("error" in this.#end) throw this.#end.error;
      else return;
    }
  }
}

/** Lets the tabs that stand by show the state of the one that does the work. */
export class Tabs {
  readonly #channel: BroadcastChannel | undefined;
  #own: SyncStatus["state"] | undefined;

  /** `name` is that of a store which other tabs can open. */
  constructor(name: string | undefined, show: (status: SyncStatus) => void) {
    if (name === undefined) return;
    this.#channel = new BroadcastChannel(`logkeel-sync:${name}`);
    this.#channel.onmessage = ({ data }: MessageEvent<SyncStatus["state"] | null>) => {
      if (data === null && this.#own) this.#channel?.postMessage(this.#own);
      else if (data !== null && !this.#own) show({ state: data, leader: false });
    };
    // An empty message asks the leader for its state.
    this.#channel.postMessage(null);
  }

  tell({ state }: SyncStatus): void {
    if (state !== this.#own) this.#channel?.postMessage((this.#own = state));
  }

  close(): void {
    this.#channel?.close();
  }
}
