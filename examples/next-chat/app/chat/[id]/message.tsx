import type { FileUIPart } from "ai";
import { useState } from "react";
import type { Message } from "../../agent";
import type { useConversation } from "./hook";

type Props = ReturnType<typeof useConversation> & { message: Message; isBusy: boolean };

export function MessageView(props: Props) {
  const { message, chat, stored, isBusy } = props;
  const [isEditing, setIsEditing] = useState(false);
  const alternatives = stored.alternatives[message.id];
  if (isEditing) return <Editor {...props} onClose={() => setIsEditing(false)} />;
  return (
    <article className={message.role}>
      <div className="content">
        {message.parts.map((part, at) => (
          <PartView key={at} part={part} {...props} />
        ))}
      </div>
      <fieldset disabled={isBusy}>
        {message.metadata?.interrupted && <em>Interrupted</em>}
        {alternatives && (
          <span className="alternatives">
            <button
              aria-label="Previous version"
              disabled={!alternatives.previous}
              onClick={() => stored.switchTo(alternatives.previous)}
            >
              ‹
            </button>
            {alternatives.position}/{alternatives.count}
            <button
              aria-label="Next version"
              disabled={!alternatives.next}
              onClick={() => stored.switchTo(alternatives.next)}
            >
              ›
            </button>
          </span>
        )}
        {message.role === "user" ? (
          <button onClick={() => setIsEditing(true)}>Edit</button>
        ) : (
          <button onClick={() => chat.regenerate({ messageId: message.id })}>Regenerate</button>
        )}
      </fieldset>
    </article>
  );
}

function PartView({ part, chat, isBusy }: Props & { part: Message["parts"][number] }) {
  if (part.type === "text") return <p>{part.text}</p>;
  if (part.type === "file") return <FileView {...part} />;
  if (part.type !== "tool-sendEmail") return null;
  const decide = (id: string, approved: boolean) => chat.addToolApprovalResponse({ id, approved });
  return (
    <fieldset className="tool" disabled={isBusy}>
      <span>
        Email to {part.input?.to}: “{part.input?.text}”
      </span>
      {part.state === "approval-requested" && (
        <span>
          <button onClick={() => decide(part.approval.id, true)}>Approve</button>
          <button onClick={() => decide(part.approval.id, false)}>Deny</button>
        </span>
      )}
      {part.state === "output-available" && <strong>{part.output}</strong>}
      {part.state === "output-denied" && <strong>Denied.</strong>}
      {part.state === "output-error" && <strong>{part.errorText}</strong>}
    </fieldset>
  );
}

function FileView({ url, mediaType, filename = "file" }: FileUIPart) {
  return mediaType.startsWith("image/") ? (
    <img src={url} alt={filename} />
  ) : (
    <a href={url} download={filename}>
      {filename}
    </a>
  );
}

function Editor({ message, chat, isBusy, onClose }: Props & { onClose: () => void }) {
  const files = message.parts.filter((part) => part.type === "file");
  const [text, setText] = useState(
    message.parts.map((part) => (part.type === "text" ? part.text : "")).join(""),
  );
  const save = () => {
    void chat.sendMessage({ text, files, messageId: message.id });
    onClose();
  };
  return (
    <form className="editor" action={save}>
      <textarea
        aria-label="Edited message"
        value={text}
        onChange={({ target }) => setText(target.value)}
        autoFocus
      />
      <button type="button" onClick={onClose}>
        Cancel
      </button>
      <button disabled={isBusy || !text.trim()}>Save</button>
    </form>
  );
}
