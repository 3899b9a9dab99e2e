import type { DraftState } from "logkeel";
import { answer, discard, keep, textOf } from "../chat/answer.js";
import { attempt } from "../state/notices.js";
import { Prose } from "./Text.js";

/** The answer that is being streamed, by this tab or another, or that was interrupted. */
export function Answer({ id, draft, isOurs }: { id: string; draft: DraftState; isOurs: boolean }) {
  const isRunning = draft.state === "running";
  const button = (label: string, action: (id: string) => Promise<void>, className = "") => (
    <button className={className} onClick={() => attempt(() => action(id))}>
      {label}
    </button>
  );
  return (
    <section className="draft assistant" aria-label="Answer" aria-busy={isRunning}>
      <header>
        <b>Assistant</b>
        <span className={`state ${draft.state}`}>
          {isRunning ? (isOurs ? "answering" : "answering in another tab") : "interrupted"}
        </span>
      </header>
      <Prose text={textOf(draft)} />
      {!isRunning && (
        <footer>
          {button("Continue", answer, "primary")}
          {button("Keep as it is", keep)}
          {button("Discard", discard)}
        </footer>
      )}
    </section>
  );
}
