import { type ErrorCode, LogkeelError, openStore, type Session } from "logkeel";

export const store = openStore("logkeel-app");

/** A new handle each time, since another tab may have deleted the session. */
export async function sessionOf(id: string): Promise<Session> {
  return (await store).session(id);
}

export function hasCode(error: unknown, ...codes: ErrorCode[]): boolean {
  return error instanceof LogkeelError && codes.includes(error.code);
}

export function titleFrom(text: string): string {
  const [line = ""] = text.trim().split("\n");
  const characters = Array.from(line.slice(0, 200));
  return characters.length > 60 ? `${characters.slice(0, 60).join("")}…` : line;
}
