import { convertFileListToFileUIParts, type FileUIPart } from "ai";
import { type ChangeEvent, type KeyboardEvent, useState } from "react";

interface Props {
  onSend: (message: { text: string; files: FileUIPart[] } | { files: FileUIPart[] }) => unknown;
  /** Given while there is an answer to stop. */
  onStop: (() => unknown) | undefined;
}

export function Composer({ onSend, onStop }: Props) {
  const [text, setText] = useState("");
  const [files, setFiles] = useState<FileUIPart[]>([]);
  const canSend = !onStop && (text.trim() !== "" || files.length > 0);

  function send() {
    if (!canSend) return;
    onSend(text.trim() ? { text, files } : { files });
    setText("");
    setFiles([]);
  }

  function sendOnEnter(event: KeyboardEvent) {
    if (event.key !== "Enter" || event.shiftKey || event.nativeEvent.isComposing) return;
    event.preventDefault();
    send();
  }

  async function attach({ target }: ChangeEvent<HTMLInputElement>) {
    const added = await convertFileListToFileUIParts(target.files ?? undefined);
    setFiles((old) => [...old, ...added]);
    target.value = "";
  }

  return (
    <div className="composer">
      <div className="files">
        {files.map((file, at) => (
          <button key={at} title="Remove" onClick={() => setFiles(files.toSpliced(at, 1))}>
            {file.filename} ×
          </button>
        ))}
      </div>
      <label>
        Attach
        <input type="file" multiple onChange={attach} />
      </label>
      <textarea
        aria-label="Message"
        placeholder="Message"
        rows={1}
        value={text}
        onChange={({ target }) => setText(target.value)}
        onKeyDown={sendOnEnter}
        autoFocus
      />
      {/* Two buttons, so that a double click on Send doesn't stop the answer. */}
      {onStop && <button onClick={onStop}>Stop</button>}
      <button className="send" disabled={!canSend} onClick={send}>
        Send
      </button>
    </div>
  );
}
