// The address names the session, and perhaps a record, so that a reload or a second tab comes back to it.

import type { Cursor } from "logkeel";
import { Signal } from "./signal.js";

export interface Route {
  id: string;
  /** The record to show. The default is the last. */
  at?: number | undefined;
  /** The branch to show, in place of the live log. */
  branch?: Cursor | undefined;
}

const ADDRESS = /^#([\w-]{1,200})(?:\/([1-9]\d{0,14})(?:\/(\d+-[0-9a-f]{8}))?)?$/;

function current(): Route {
  const [, id = "chat", at, branch] = ADDRESS.exec(location.hash) ?? [];
  return {
    id,
    at: at === undefined ? undefined : Number(at),
    branch,
  };
}

/** Each new object is a request to show that place, even if it is the same place again. */
export const route = new Signal(current());
addEventListener("hashchange", () => {
  route.set(current());
});

export function linkTo({ id, at, branch }: Route): string {
  return `#${[id, at, branch].filter(Boolean).join("/")}`;
}

export function goTo(place: Route): void {
  if (location.hash !== linkTo(place)) history.pushState(null, "", linkTo(place));
  route.set(place);
}

export function newId(): string {
  const random = Array.from(crypto.getRandomValues(new Uint8Array(5)), (byte) =>
    byte.toString(16).padStart(2, "0"),
  );
  return `chat-${random.join("")}`;
}
