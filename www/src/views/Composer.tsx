import { answer, type Run } from "../chat/answer.js";
import { askForModel, choosing, endpoint } from "../chat/endpoint.js";
import { ask } from "../chat/history.js";
import { attempt } from "../state/notices.js";
import { goTo } from "../state/route.js";
import { useSignal } from "../state/signal.js";
import { submit, type, typedIn } from "../state/typed.js";
import { ModelDialog } from "./ModelDialog.js";

interface Props {
  id: string;
  isBusy: boolean;
  /** This tab's answer, if it is writing one. */
  run: Run | undefined;
}

export function Composer({ id, isBusy, run }: Props) {
  const text = useSignal(typedIn(id));
  const onChosen = useSignal(choosing);
  const { url, model } = useSignal(endpoint);

  function send() {
    if (isBusy || run || !text.trim()) return;
    goTo({ id });
    attempt(() => answer(id, (session) => submit(id, (typed) => ask(session, typed))));
  }

  return (
    <div className="composer column">
      <div className="box">
        <textarea
          aria-label="Message"
          placeholder="Write a message"
          rows={1}
          autoFocus={matchMedia("(pointer: fine)").matches}
          value={text}
          onChange={({ target }) => type(id, target.value)}
          onKeyDown={(event) => {
            if (event.key !== "Enter" || event.shiftKey || event.nativeEvent.isComposing) return;
            event.preventDefault();
            send();
          }}
        />
        {run ? (
          // The second click of a double click on Send lands here.
          <button onClick={({ detail: clicks }) => clicks < 2 && run.stopper.abort()}>Stop</button>
        ) : (
          <button className="primary" disabled={isBusy || !text.trim()} onClick={send}>
            Send
          </button>
        )}
      </div>
      <button className="quiet" onClick={() => void askForModel()}>
        {url ? `Model: ${model} at ${new URL(url).host}` : "Model: a scripted agent, not an AI"}
      </button>
      {onChosen && <ModelDialog onClose={onChosen} />}
    </div>
  );
}
