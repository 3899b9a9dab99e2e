import type { SessionInfo, Store } from "logkeel";
import { useDraft } from "logkeel/react";
import { useCallback, useEffect, useState } from "react";
import { answering, discard } from "../chat/answer.js";
import type { Row } from "../conversation/blocks.js";
import { LEFT_OUT, type LeftOut } from "../conversation/rows.js";
import { exportFile } from "../files/export.js";
import { attempt, report } from "../state/notices.js";
import { goTo, newId, type Route } from "../state/route.js";
import { useSignal } from "../state/signal.js";
import { Answer } from "./Answer.js";
import type { Cut } from "./Block.js";
import { Composer } from "./Composer.js";
import { Dialog } from "./Dialog.js";
import { Empty } from "./Empty.js";
import { counted, size } from "./format.js";
import { Log } from "./Log.js";

interface Props {
  store: Store;
  route: Route;
  /** It differs whenever the store has changed. */
  revision: unknown;
  onMenu: () => void;
}

type Question = { kind: "rename" | "delete" } | { kind: "rewind"; row: Row };

export function SessionView({ store, route, revision, onMenu }: Props) {
  const { id } = route;
  const { draft, error } = useDraft(store, id);
  const stopper = useSignal(answering).get(id);
  const [info, setInfo] = useState<SessionInfo | null>(null);
  const [isRaw, setIsRaw] = useState(false);
  const [sent, setSent] = useState(0);
  const [question, setQuestion] = useState<Question>();
  const title = info ? (info.title ?? id) : "New chat";

  useEffect(() => void store.session(id).info().then(setInfo, report), [store, id, revision]);
  useEffect(() => error && report(error), [error]);
  useEffect(() => void (document.title = `${title} · logkeel`), [title]);

  const onCut = useCallback<Cut>(
    (how, row) => {
      if (how === "rewind") setQuestion({ kind: how, row });
      else attempt(() => fork(store, id, row));
    },
    [store, id],
  );
  const close = () => setQuestion(undefined);

  return (
    <main>
      <header className="bar">
        <button className="menu" onClick={onMenu}>
          Sessions
        </button>
        <div className="name">
          <h1>{title}</h1>
          {info && (
            <small>
              {[
                counted(info.records, "record"),
                size(info.bytes),
                ...info.tags.map((tag) => `#${tag}`),
              ].join(" · ")}
            </small>
          )}
        </div>
        {info && (
          <div className="actions">
            <button aria-pressed={isRaw} onClick={() => setIsRaw(!isRaw)}>
              Raw
            </button>
            <button onClick={() => setQuestion({ kind: "rename" })}>Rename or tag</button>
            <button onClick={() => attempt(() => exportFile(id))}>Export</button>
            <button onClick={() => setQuestion({ kind: "delete" })}>Delete</button>
          </div>
        )}
      </header>
      <Log
        key={String(isRaw)}
        store={store}
        route={route}
        isRaw={isRaw}
        sent={sent}
        onCut={onCut}
        empty={<Empty store={store} id={id} />}
      >
        {draft && <Answer id={id} draft={draft} isOurs={stopper !== undefined} />}
      </Log>
      <Composer
        id={id}
        isBusy={draft?.state === "running"}
        stopper={stopper}
        onSent={() => setSent(sent + 1)}
      />

      {question?.kind === "rename" && (
        <Dialog
          title="Rename or tag"
          action="Save"
          onClose={close}
          onSubmit={(field) => {
            const change = {
              title: field("title") || null,
              tags: field("tags")
                .split(/[\s,#]+/)
                .filter(Boolean),
            };
            attempt(() =>
              store
                .session(id)
                .update({ info: change })
                .then(() => store.session(id).info())
                .then(setInfo),
            );
          }}
        >
          <label>
            Title
            <input name="title" defaultValue={info?.title ?? ""} />
          </label>
          <label>
            Tags, with spaces between
            <input name="tags" defaultValue={info?.tags.join(" ")} />
          </label>
        </Dialog>
      )}
      {question?.kind === "delete" && (
        <Dialog
          title="Delete this session?"
          action="Delete"
          isDangerous
          onClose={close}
          onSubmit={() => {
            stopper?.abort();
            attempt(() =>
              store
                .session(id)
                .delete()
                .then(() => goTo(newId())),
            );
          }}
        >
          <p>“{title}” will be gone for good, unless you have exported it.</p>
        </Dialog>
      )}
      {question?.kind === "rewind" && (
        <Dialog
          title="Rewind to here?"
          action="Rewind"
          isDangerous
          onClose={close}
          onSubmit={() => attempt(() => rewind(store, id, question.row))}
        >
          <p>
            Everything after record {question.row.seq} will be gone for good. A fork would keep it.
          </p>
        </Dialog>
      )}
    </main>
  );
}

async function fork(store: Store, id: string, row: Row): Promise<void> {
  const session = store.session(id);
  const title = `Fork of ${(await session.info())?.title ?? id}`;
  goTo((await session.fork(newId(), { at: row.cursor, info: { title } })).id);
}

async function rewind(store: Store, id: string, row: Row): Promise<void> {
  const session = store.session(id);
  const leftOut = (await session.document<LeftOut[]>(LEFT_OUT))?.value.filter(
    ({ after }) => after < row.seq,
  );
  // An interrupted answer would have no question, and a running one refuses this.
  await discard(id);
  await session.rewind(row.cursor, { documents: leftOut && { [LEFT_OUT]: { value: leftOut } } });
}
