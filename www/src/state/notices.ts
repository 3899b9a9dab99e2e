import { type ErrorCode, LogkeelError } from "logkeel";
import { Signal } from "./signal.js";

export interface Notice {
  text: string;
  isError?: boolean;
  /** From 0 to 1, for work that is under way. */
  progress?: number;
}

export const notice = new Signal<Notice | undefined>(undefined);

const ADVICE: Partial<Record<ErrorCode, string>> = {
  StorageFull: "The browser's storage is full. Export or delete some sessions, and try again.",
  Busy: "Another tab is answering in this session.",
};

export function report(error: unknown): void {
  const advice = error instanceof LogkeelError ? ADVICE[error.code] : undefined;
  notice.set({
    text: advice ?? (error instanceof Error ? error.message : String(error)),
    isError: true,
  });
}

/** Starts what the user asked for, and shows why if it fails. */
export function attempt(work: () => Promise<unknown>): void {
  if (notice.get()?.progress === undefined) notice.set(undefined);
  work().catch(report);
}
