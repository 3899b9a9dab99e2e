// The address names the session, and perhaps a record, so that a reload or a second tab comes back to it.

import { Signal } from "./signal.js";

export interface Route {
  id: string;
  at: number | undefined;
}

function current(): Route {
  const [, id = "chat", at] = /^#([\w-]{1,200})(?:\/([1-9]\d{0,14}))?$/.exec(location.hash) ?? [];
  return { id, at: at === undefined ? undefined : Number(at) };
}

export const route = new Signal(current());
addEventListener("hashchange", () => {
  route.set(current());
});

export function linkTo(id: string, at?: number | null): string {
  return at ? `#${id}/${at}` : `#${id}`;
}

export function goTo(id: string): void {
  location.hash = linkTo(id);
}

export function newId(): string {
  const random = Array.from(crypto.getRandomValues(new Uint8Array(5)), (byte) =>
    byte.toString(16).padStart(2, "0"),
  );
  return `chat-${random.join("")}`;
}
