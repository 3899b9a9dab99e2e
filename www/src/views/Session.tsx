import type { Cursor, Session, SessionInfo, Store } from "logkeel";
import { useDraft } from "logkeel/react";
import { useCallback, useEffect, useState } from "react";
import { answer, runs } from "../chat/answer.js";
import { fork, setAnswerAside, switchTo } from "../chat/history.js";
import { exportFile } from "../files/export.js";
import { attempt, report } from "../state/notices.js";
import { goTo, type Route, route as currentRoute } from "../state/route.js";
import { useSignal } from "../state/signal.js";
import type { Action } from "./Block.js";
import { Composer } from "./Composer.js";
import { counted, size } from "./format.js";
import { Log } from "./Log.js";
import { type Question, QuestionDialog } from "./Questions.js";
import { seqInView } from "./scroll.js";

interface Props {
  store: Store;
  route: Route;
  /** It differs whenever the store has changed. */
  revision: unknown;
  onMenu: () => void;
}

export function SessionView({ store, route, revision, onMenu }: Props) {
  const { id, branch } = route;
  const { draft, error } = useDraft(store, id);
  const run = useSignal(runs).get(id);
  const [found, setFound] = useState<{ session: Session; info: SessionInfo }>();
  const [isRaw, setIsRaw] = useState(false);
  const [question, setQuestion] = useState<Question>();
  const info = found?.info;
  const title = info ? (info.title ?? id) : "New chat";

  const readInfo = useCallback(() => {
    const session = store.session(id);
    session.info().then((info) => {
      setFound(info ? { session, info } : undefined);
      if (!info) setQuestion(undefined);
    }, report);
  }, [store, id]);
  useEffect(readInfo, [readInfo, revision]);
  useEffect(() => error && report(error), [error]);
  useEffect(() => void (document.title = `${title} · logkeel`), [title]);

  const act = useCallback(
    (action: Action) => {
      const { kind, row } = action;
      if (kind === "edit") setQuestion(action);
      else if (kind === "rewind") setQuestion({ kind, row });
      else if (kind === "fork")
        attempt(async () => goTo({ id: await fork(store.session(id), row) }));
      else attempt(() => answer(id, (session) => setAnswerAside(session, row)));
    },
    [store, id],
  );

  function toggleRaw() {
    currentRoute.set({ ...route, at: seqInView() });
    setIsRaw(!isRaw);
  }

  async function makeLive(shown: Cursor) {
    await switchTo(store.session(id), shown);
    goTo({ id, at: route.at });
  }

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
            <button aria-pressed={isRaw} onClick={toggleRaw}>
              Raw
            </button>
            <button onClick={() => setQuestion({ kind: "rename" })}>Rename or tag</button>
            <button onClick={() => attempt(() => exportFile(id))}>Export</button>
            <button onClick={() => setQuestion({ kind: "delete" })}>Delete</button>
          </div>
        )}
      </header>
      {branch && (
        <div className="next column">
          <span className="note">This is another version of the conversation.</span>
          <button onClick={() => attempt(() => makeLive(branch))}>Go on from this one</button>
          <button onClick={() => goTo({ id })}>Back to the current one</button>
        </div>
      )}
      <Log
        key={String(isRaw)}
        store={store}
        route={route}
        isRaw={isRaw}
        draft={draft}
        run={run}
        revision={revision}
        act={branch ? undefined : act}
      />
      {!branch && <Composer id={id} isBusy={draft?.state === "running"} run={run} />}
      {question && found && (
        <QuestionDialog
          question={question}
          {...found}
          onRenamed={readInfo}
          onClose={() => setQuestion(undefined)}
        />
      )}
    </main>
  );
}
