import { LogkeelError } from "logkeel";
import type { ChatOptions } from "./types.js";

export function checkCount(name: string, count: number | undefined): void {
  if (count !== undefined && !(Number.isSafeInteger(count) && count > 0))
    throw new LogkeelError("InvalidArgument", `${name} must be a whole number above 0`);
}

export function checkOptions({ window, summarize }: ChatOptions): void {
  checkCount("window", window);
  if (summarize && window === undefined)
    throw new LogkeelError("InvalidArgument", "summarize needs a window");
}
