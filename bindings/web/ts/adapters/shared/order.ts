// Jobs that read and then write: one at a time in this page, and again if another page came between.

import { type ErrorCode, LogkeelError } from "logkeel";

export function hasCode(error: unknown, codes: readonly ErrorCode[]): boolean {
  return error instanceof LogkeelError && codes.includes(error.code);
}

/** Runs `attempt` until no other writer gets in its way. Each failure is another's success. */
export async function uncontended<T>(attempt: () => Promise<T>): Promise<T> {
  for (;;) {
    try {
      return await attempt();
    } catch (error) {
      if (!hasCode(error, ["Conflict", "VersionConflict", "StaleCursor", "Deleted"])) throw error;
    }
  }
}

/** Runs the jobs of each name one at a time, in call order. */
export class Turns {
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
