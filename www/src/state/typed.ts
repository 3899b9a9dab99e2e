// What is typed into a session's message box and not yet sent. It outlives a reload and a change of session.

import { useState } from "react";

/** A tab's own storage has about 5 MB, for all sessions. */
const MOST_KEPT_CHARS = 500_000;

const nameFor = (id: string) => `logkeel-typed ${id}`;

export function useTyped(id: string): [string, (text: string) => void] {
  const [text, setText] = useState(() => typedIn(id));
  const type = (typed: string) => {
    setText(typed);
    if (typed && typed.length <= MOST_KEPT_CHARS) sessionStorage.setItem(nameFor(id), typed);
    else forgetTyped(id);
  };
  return [text, type];
}

export function typedIn(id: string): string {
  return sessionStorage.getItem(nameFor(id)) ?? "";
}

export function forgetTyped(id: string): void {
  sessionStorage.removeItem(nameFor(id));
}
