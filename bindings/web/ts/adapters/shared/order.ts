// Jobs that read and then write: one at a time in this page, and again if another page came between.

import { type ErrorCode, LogkeelError } from "logkeel";

export function hasCode(error: unknown, codes: readonly ErrorCode[]): boolean {
  return error instanceof LogkeelError && codes.includes(error.code);
}

/** Each failure is another writer's success, so this many in a row mean something else. */
const MOST_ATTEMPTS = 1000;

/** Runs `attempt` until no other writer gets in its way. After `Deleted`, it must take a new handle. */
export async function uncontended<T>(
  attempt: () => Promise<T>,
  codes: readonly ErrorCode[] = ["Conflict", "VersionConflict", "StaleCursor", "Deleted"],
): Promise<T> {
  for (let count = 1; ; count++) {
    try {
      return await attempt();
    } catch (error) {
      if (count === MOST_ATTEMPTS || !hasCode(error, codes)) throw error;
    }
  }
}

/** Runs the jobs of each name one at a time, in call order. */
export class JobQueue {
  readonly #last = new Map<string, Promise<void>>();

  take<T>(job: () => Promise<T>, name = ""): Promise<T> {
    const result = Promise.resolve(this.#last.get(name)).then(job);
    const leave = () => {
      if (this.#last.get(name) === last) this.#last.delete(name);
    };
    const last = result.then(leave, leave);
    this.#last.set(name, last);
    return result;
  }
}
