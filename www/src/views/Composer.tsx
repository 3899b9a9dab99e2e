import { useState } from "react";
import { answer, ask } from "../chat/answer.js";
import { choose, endpoint } from "../chat/endpoint.js";
import { attempt } from "../state/notices.js";
import { useSignal } from "../state/signal.js";
import { Dialog } from "./Dialog.js";

interface Props {
  id: string;
  isBusy: boolean;
  /** Stops this tab's answer, if it is writing one. */
  stopper: AbortController | undefined;
  onSent: () => void;
}

export function Composer({ id, isBusy, stopper, onSent }: Props) {
  const [text, setText] = useState("");
  const [isChoosing, setIsChoosing] = useState(false);
  const { url, model } = useSignal(endpoint);

  function send() {
    if (isBusy || !text.trim()) return;
    setText("");
    attempt(async () => {
      await ask(id, text).catch((error: unknown) => {
        setText((typed) => text + typed);
        throw error;
      });
      onSent();
      await answer(id);
    });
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
          onChange={({ target }) => setText(target.value)}
          onKeyDown={(event) => {
            if (event.key !== "Enter" || event.shiftKey || event.nativeEvent.isComposing) return;
            event.preventDefault();
            send();
          }}
        />
        {stopper ? (
          <button onClick={() => stopper.abort()}>Stop</button>
        ) : (
          <button className="primary" disabled={isBusy || !text.trim()} onClick={send}>
            Send
          </button>
        )}
      </div>
      <button className="quiet" onClick={() => setIsChoosing(true)}>
        {url ? `Model: ${model} at ${new URL(url).host}` : "Model: a scripted agent, not an AI"}
      </button>
      {isChoosing && <ModelDialog onClose={() => setIsChoosing(false)} />}
    </div>
  );
}

function ModelDialog({ onClose }: { onClose: () => void }) {
  const { url, model, key } = useSignal(endpoint);
  return (
    <Dialog
      title="Choose a model"
      action="Save"
      onClose={onClose}
      onSubmit={(field) => choose({ url: field("url"), model: field("model"), key: field("key") })}
    >
      <p>
        Any OpenAI-compatible endpoint will do. When you send a message, it gets that conversation.
        Leave the address empty for the scripted agent.
      </p>
      <label>
        Address
        <input
          name="url"
          type="url"
          pattern="https?://.*"
          defaultValue={url}
          placeholder="http://localhost:11434/v1"
        />
      </label>
      <label>
        Model name
        <input name="model" defaultValue={model} />
      </label>
      <label>
        API key
        <input name="key" type="password" autoComplete="off" defaultValue={key} />
      </label>
      <p>The key stays in this tab until you close it. It is never in a log or an export.</p>
    </Dialog>
  );
}
