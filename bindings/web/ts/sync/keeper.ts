// The work of the one tab or process that keeps a store in step.

import { itemsOf } from "../api/feed.js";
import { LogkeelError } from "../types/error.js";
import { runRound } from "./round.js";
import { type Link, withDeadline } from "./transport.js";
import type { SyncReport, SyncStatus } from "./types.js";
import { backoff, Cue } from "./waiting.js";

/** A hub that has no news says so every 15 seconds. */
const LONGEST_SILENCE_MS = 40_000;
/** News that flowed for this long were no failure, however they ended. */
const STEADY_MS = 1000;
/** The end of a draft may give no cue, so the backoff for a session that waits for one stops here. */
const LONGEST_DRAFT_WAIT_MS = 2000;

/** Three loops: two hear of changes, here and on the hub, and cue the one that runs rounds. */
export class Keeper {
  readonly #link: Link;
  readonly #show: (status: SyncStatus) => void;
  readonly #change = new Cue();
  /** These two end a backoff early. */
  readonly #hubIsBack = new Cue();
  readonly #networkIsBack = new Cue();
  #isUnsure = false;

  constructor(link: Link, show: (status: SyncStatus) => void) {
    this.#link = link;
    this.#show = show;
  }

  async run(stop: AbortSignal): Promise<void> {
    const events = globalThis as Partial<EventTarget>;
    const stopper = new AbortController();
    const { signal } = stopper;
    const end = stopper.abort.bind(stopper);
    if (stop.aborted) return;
    stop.addEventListener("abort", end);
    events.addEventListener?.("online", this.#networkIsBack.give, { signal });
    const loops = [this.#watchStore(signal), this.#watchHub(signal), this.#runRounds(signal)];
    try {
      await Promise.race(loops);
    } finally {
      end();
      await Promise.allSettled(loops);
    }
  }

  async #watchStore(signal: AbortSignal): Promise<void> {
    const changes = itemsOf(
      () => this.#link.device.call("changes"),
      () => Promise.resolve(),
      signal,
    );
    while (!(await changes.next()).done) this.#change.give();
  }

  async #watchHub(signal: AbortSignal): Promise<void> {
    const { device } = this.#link;
    for (let failures = 0; !signal.aborted; failures++) {
      const began = Date.now();
      let hasHeard = false as boolean;
      try {
        await withDeadline(LONGEST_SILENCE_MS, signal, async (signal, touch) => {
          const response = await this.#link.post(await device.call("watchRequest"), signal);
          const reader = response.body?.getReader();
          signal.addEventListener("abort", () => void reader?.cancel().catch(() => undefined));
          for (let read; (read = await reader?.read()) && !read.done;) {
            touch();
            if (!hasHeard) this.#hubIsBack.give();
            hasHeard = true;
            if (device.call("hear", { bytes: read.value })) this.#change.give();
          }
        });
      } catch {
        // A round finds out what is wrong, and shows it. If only the news can't get through, these rounds poll.
        this.#isUnsure = true;
        this.#change.give();
      }
      if (hasHeard && Date.now() - began > STEADY_MS) failures = 0;
      await this.#networkIsBack.wait(signal, backoff(failures + 1));
    }
  }

  async #runRounds(signal: AbortSignal): Promise<void> {
    let [failures, deferrals] = [0, 0];
    await this.#change.wait(signal);
    while (!signal.aborted) {
      let progress: SyncReport | undefined;
      const onProgress = (report: SyncReport) => {
        progress = report;
        // After a failure, the state stays until the hub has answered.
        if (failures === 0 || report.total > 0)
          this.#show({ state: "syncing", leader: true, report });
      };
      try {
        const catchUp = !this.#isUnsure;
        this.#isUnsure = false;
        const report = await runRound(this.#link, { signal, catchUp, onProgress });
        [failures, deferrals] = [0, report.deferred.length > 0 ? deferrals + 1 : 0];
        // A round that made no request has only seen this device's own writes come back.
        if (progress)
          this.#show({ state: deferrals > 0 ? "syncing" : "synced", leader: true, report });
        const longest = report.problems.length > 0 ? Infinity : LONGEST_DRAFT_WAIT_MS;
        await this.#change.wait(
          signal,
          deferrals > 0 ? Math.min(backoff(deferrals), longest) : undefined,
        );
      } catch (error) {
        if (!(error instanceof LogkeelError)) throw error;
        const [state, delay] = [
          error.code === "Unreachable" ? "offline" : "failed",
          backoff(++failures),
        ] as const;
        const retryAt = (Date.now() + delay) / 1000;
        this.#show({ state, leader: true, error, retryAt, ...(progress && { report: progress }) });
        await this.#hubIsBack.wait(signal, delay);
      }
    }
  }
}
