import type { DraftState, Session } from "logkeel";
import { answer, type Run } from "../chat/answer.js";
import { discard, isOtherTabs, keep, textOf } from "../chat/drafts.js";
import { type Block, isCutOff } from "../conversation/blocks.js";
import { attempt } from "../state/notices.js";
import { useSignal } from "../state/signal.js";
import { sessionOf } from "../state/store.js";
import { Prose } from "./Text.js";

/** The answer that is being streamed, by this tab's `run` or by another tab, or that was interrupted. */
export function Answer({
  id,
  draft,
  run,
}: {
  id: string;
  draft: DraftState;
  run: Run | undefined;
}) {
  const isRunning = draft.state === "running";
  const running = !run && isOtherTabs(draft) ? "answering in another tab" : "answering";
  const ending = (end: (session: Session) => Promise<void>) => () =>
    attempt(async () => end(await sessionOf(id)));
  return (
    <section className="draft assistant" aria-label="Answer" aria-busy={isRunning}>
      <header>
        <b>Assistant</b>
        <span className={`state ${draft.state}`}>{isRunning ? running : "interrupted"}</span>
      </header>
      <Prose text={textOf(draft)} />
      {run && <Silence run={run} />}
      {!isRunning && !run && (
        <footer className="next">
          <button className="primary" onClick={() => attempt(() => answer(id))}>
            Continue
          </button>
          <button onClick={ending(keep)}>Keep as it is</button>
          <button onClick={ending(discard)}>Discard</button>
        </footer>
      )}
    </section>
  );
}

function Silence({ run }: { run: Run }) {
  if (!useSignal(run.isSilent)) return null;
  return (
    <footer className="next" role="status">
      <span className="note">The model has sent nothing for a while.</span>
      <button onClick={() => run.retry()}>Retry</button>
    </footer>
  );
}

/** Offers to go on, if the conversation's `last` block is a question of the app's, or an answer that was cut off. */
export function Unanswered({ id, last }: { id: string; last: Block }) {
  const isQuestion = last.last.json.startsWith('{"type":"user_message"');
  if (!isQuestion && !isCutOff(last.item)) return null;
  return (
    <footer className="next">
      <button className="primary" onClick={() => attempt(() => answer(id))}>
        {isQuestion ? "Ask again" : "Continue"}
      </button>
    </footer>
  );
}
