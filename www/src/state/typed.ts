// What is typed into a session's message box and not yet stored. It outlives a reload and a change of session.

import { Signal } from "./signal.js";

/** A tab's own storage has about 5 MB, for all sessions. */
const MOST_KEPT_CHARS = 500_000;

const boxes = new Map<string, Signal<string>>();
const nameFor = (id: string) => `logkeel-typed ${id}`;

export function typedIn(id: string): Signal<string> {
  const box = boxes.get(id) ?? new Signal(sessionStorage.getItem(nameFor(id)) ?? "");
  boxes.set(id, box);
  return box;
}

export function type(id: string, text: string): void {
  typedIn(id).set(text);
  if (text && text.length <= MOST_KEPT_CHARS) sessionStorage.setItem(nameFor(id), text);
  else sessionStorage.removeItem(nameFor(id));
}

/** Empties the box, and gives its text to `store`. A failure, or a reload before that is done, brings the text back. */
export async function submit(id: string, store: (text: string) => Promise<void>): Promise<void> {
  const box = typedIn(id);
  const text = box.get();
  box.set("");
  try {
    await store(text);
  } catch (error) {
    box.set(text + box.get());
    throw error;
  } finally {
    type(id, box.get());
  }
}
