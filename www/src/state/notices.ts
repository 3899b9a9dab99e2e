import { type ErrorCode, LogkeelError } from "logkeel";
import { Signal } from "./signal.js";

export interface Notice {
  text: string;
  isError?: boolean;
  /** From 0 to 1, for work that is under way. */
  progress?: number;
}

export const notice = new Signal<Notice | undefined>(undefined);

const CHANGED = "The session changed meanwhile. Look at it, and try again.";
const ADVICE: Partial<Record<ErrorCode, string>> = {
  Blocked: "An older copy of the app has the storage open. Close its tab, and reload this one.",
  Busy: "An answer is still being written in this session. Wait for it, or stop it.",
  Conflict: CHANGED,
  Deleted: "The session has been deleted. Start a new chat.",
  Io: "The browser's storage failed. Reload the page, and try again.",
  NewerFormat: "A newer version of the app has used the storage. Reload the page.",
  OutcomeUnknown: "The browser's storage failed. Reload the page to see what was stored.",
  StaleCursor: CHANGED,
  StorageFull: "The browser's storage is full. Export or delete some sessions, and try again.",
  Timeout:
    "The browser's storage doesn't answer. Close the app's other tabs, if any, and try again.",
  Unavailable:
    "The storage didn't open. Check that the browser lets this site keep data and that you are online, and reload the page.",
  Unsupported: "This needs the page to be served over HTTPS, or from localhost.",
};

/** What went wrong, and what to do about it if that is known. */
export function explain(error: unknown): string {
  const advice = error instanceof LogkeelError ? ADVICE[error.code] : undefined;
  return advice ?? (error instanceof Error ? error.message : String(error));
}

export function report(error: unknown): void {
  // The advice leaves out the cause, which a bug report needs.
  console.warn(error);
  notice.set({ text: explain(error), isError: true });
}

/** Starts what the user asked for, and shows why if it fails. */
export function attempt(work: () => Promise<unknown>): void {
  if (notice.get()?.progress === undefined) notice.set(undefined);
  work().catch(report);
}
