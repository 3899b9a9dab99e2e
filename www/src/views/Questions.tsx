// The dialogs that come before a change to a session.

import type { Session, SessionInfo } from "logkeel";
import { answer, runs } from "../chat/answer.js";
import { edit, rewind } from "../chat/history.js";
import type { Row } from "../conversation/blocks.js";
import { attempt } from "../state/notices.js";
import { goTo, newId } from "../state/route.js";
import { type } from "../state/typed.js";
import { Dialog } from "./Dialog.js";

export type Question =
  | { kind: "rename" }
  | { kind: "delete" }
  | { kind: "rewind"; row: Row }
  | { kind: "edit"; row: Row; text: string };

interface Props {
  question: Question;
  /** The handle that read `info`. If the session has been deleted since, it refuses to bring that back. */
  session: Session;
  info: SessionInfo;
  onRenamed: () => void;
  onClose: () => void;
}

export function QuestionDialog({ question, session, info, onRenamed, onClose }: Props) {
  const { id } = session;
  switch (question.kind) {
    case "rename":
      return (
        <Dialog
          title="Rename or tag"
          action="Save"
          onClose={onClose}
          onSubmit={(field) => {
            const change = {
              title: field("title") || null,
              tags: field("tags")
                .split(/[\s,#]+/)
                .filter(Boolean),
            };
            attempt(() => session.update({ info: change }).finally(onRenamed));
          }}
        >
          <label>
            Title
            <input name="title" defaultValue={info.title ?? ""} />
          </label>
          <label>
            Tags, with spaces between
            <input name="tags" defaultValue={info.tags.join(" ")} />
          </label>
        </Dialog>
      );
    case "delete":
      return (
        <Dialog
          title="Delete this session?"
          action="Delete"
          isDangerous
          onClose={onClose}
          onSubmit={() => {
            runs.get().get(id)?.stopper.abort();
            type(id, "");
            attempt(() => session.delete().then(() => goTo({ id: newId() })));
          }}
        >
          <p>“{info.title ?? id}” will be gone for good, unless you have exported it.</p>
        </Dialog>
      );
    case "rewind":
      return (
        <Dialog
          title="Rewind to here?"
          action="Rewind"
          isDangerous
          onClose={onClose}
          onSubmit={() => attempt(() => rewind(session, question.row))}
        >
          <p>
            Everything after record {question.row.seq} will be gone for good. A fork would keep it.
          </p>
        </Dialog>
      );
    case "edit":
      return (
        <Dialog
          title="Edit the message"
          action="Send"
          staysOpen
          onClose={onClose}
          onSubmit={(field) =>
            attempt(() =>
              answer(id, () => edit(session, question.row, field("text")).then(onClose)),
            )
          }
        >
          <textarea
            name="text"
            aria-label="Edited message"
            rows={5}
            required
            defaultValue={question.text}
          />
          <p>The message and all that followed it are kept, as an earlier version.</p>
        </Dialog>
      );
  }
}
