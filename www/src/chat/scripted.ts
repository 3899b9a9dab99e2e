import type { Model } from "./model.js";

const WORD_MS = 110;

const SCRIPT = `I am a scripted agent, so I say the same whatever you ask, and slowly. **Reload this page now**, while I am still talking.

Each word goes into a *draft* in this browser as I say it. After the reload you will find my answer kept as far as I got, and can have me go on from that very word.

Then try these:

1. **Open a second tab**, and watch my next answer arrive in both.
2. **Drop in a log** from Claude Code, Codex or pi, and read it as a conversation.
3. **Choose a real model**, with the button below the message box.

When I finish, the draft becomes one record of the session's log. Press **Raw** to see it, with its number and its cursor.`;

export const scripted: Model = {
  name: "Scripted agent",
  async *answer(_history, start, signal) {
    const rest = SCRIPT.startsWith(start) ? SCRIPT.slice(start.length) : `\n\n${SCRIPT}`;
    // A bold phrase comes at once, so that no answer stops inside its marks.
    for (const [word] of rest.matchAll(/\s*(\*\*.+?\*\*\S*|\S+)/g)) {
      await new Promise((resolve) => setTimeout(resolve, WORD_MS));
      signal.throwIfAborted();
      yield { text: word };
    }
  },
};
