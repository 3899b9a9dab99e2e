import type { DraftState, Store } from "logkeel";
import { useEffect, useMemo, useRef, useState } from "react";
import type { Run } from "../chat/answer.js";
import { blocksOf } from "../conversation/blocks.js";
import { report } from "../state/notices.js";
import type { Route } from "../state/route.js";
import { EMPTY, SlidingWindow } from "../state/window.js";
import { Answer, Unanswered } from "./Answer.js";
import { type Act, Damage, RawRow } from "./Block.js";
import { Blocks } from "./Blocks.js";
import { Empty } from "./Empty.js";
import { useScroller } from "./scroll.js";
import { useAlternatives, Versions } from "./Versions.js";

/** It loads more when fewer screens than this are left. */
const MARGIN_SCREENS = 1.5;

interface Props {
  store: Store;
  route: Route;
  isRaw: boolean;
  draft: DraftState | null;
  /** This tab's answer, if it is writing one. */
  run: Run | undefined;
  /** It differs whenever the store has changed. */
  revision: unknown;
  act: Act;
}

export function Log({ store, route, isRaw, draft, run, revision, act }: Props) {
  const { id, branch } = route;
  const [view, setView] = useState(EMPTY);
  const [isAtEnd, setIsAtEnd] = useState(true);
  const [slider] = useState(() => new SlidingWindow(() => store.session(id), isRaw, setView));
  /** The view for which more was asked, so that it is asked once. */
  const asked = useRef(view);
  const shownDraft = useLingering(draft, slider);
  const blocks = useMemo(() => blocksOf(view.rows, view.load.at), [view.rows, view.load.at]);
  const [first, last, lastBlock] = [view.rows[0], view.rows.at(-1), blocks.at(-1)];
  const alternatives = useAlternatives(
    store,
    id,
    `${view.load.count} ${last?.cursor ?? ""}`,
    revision,
  );
  const next = (last?.seq ?? 0) + 1;
  const versionsOfNext = alternatives.get(next);

  useEffect(() => {
    const stopper = new AbortController();
    slider.follow(route, stopper.signal).catch(report);
    return () => stopper.abort();
  }, [slider, route]);

  const scroller = useScroller(view, {
    onPlace({ above, below, isAtEnd }) {
      setIsAtEnd(isAtEnd);
      slider.noteIsAtEnd(isAtEnd);
      const [needsOlder, needsNewer] = [
        view.hasOlder && above < MARGIN_SCREENS,
        view.hasNewer && below < MARGIN_SCREENS,
      ];
      if (asked.current === view || !(needsOlder || needsNewer)) return;
      asked.current = view;
      (needsNewer ? slider.newer() : slider.older()).catch(report);
    },
  });

  const jump = (to?: number) => void slider.load(to).catch(report);

  return (
    <div className="log">
      <div
        ref={scroller}
        className="scroller"
        tabIndex={0}
        role="region"
        aria-label="Conversation"
        onKeyDown={(event) => {
          if (event.key !== "Home" && event.key !== "End") return;
          event.preventDefault();
          jump(event.key === "Home" ? 1 : undefined);
        }}
      >
        <div className="column">
          {view.load.count > 0 && !first && <Empty store={store} id={id} />}
          <ol>
            {isRaw ? (
              view.rows.map((row) => (
                <RawRow key={row.cursor} row={row} isTarget={row.seq === view.load.at} act={act} />
              ))
            ) : (
              <Blocks
                session={id}
                blocks={blocks}
                target={first && (view.load.at ?? 0) >= first.seq ? view.load.at : undefined}
                alternatives={branch ? new Map() : alternatives}
                act={act}
              />
            )}
          </ol>
          {!view.hasNewer && <Damage texts={view.damage} />}
          {!view.hasNewer && !branch && shownDraft && (
            <Answer id={id} draft={shownDraft} run={run} />
          )}
          {!view.hasNewer && !branch && !shownDraft && !run && (
            <>
              {lastBlock && <Unanswered id={id} last={lastBlock} />}
              {versionsOfNext && <Versions id={id} seq={next} versions={versionsOfNext} />}
            </>
          )}
        </div>
      </div>
      {!isAtEnd && (
        <div className="jumps">
          <button
            className="primary"
            title="Go to the start"
            aria-label="Go to the start"
            onClick={() => jump(1)}
          >
            ↑
          </button>
          <button
            className="primary"
            title="Go to the end"
            aria-label="Go to the end"
            onClick={() => jump()}
          >
            ↓
          </button>
        </div>
      )}
    </div>
  );
}

/** A draft that has ended stays until its record is in the page. Otherwise the page would shrink, and its reader jump. */
function useLingering(draft: DraftState | null, slider: SlidingWindow): DraftState | null {
  const [last, setLast] = useState(draft);
  if (draft && draft !== last) setLast(draft);
  useEffect(() => {
    if (draft || !last) return;
    const clear = () => setLast((shown) => (shown === last ? null : shown));
    void slider.catchUp().catch(report).finally(clear);
  }, [draft, last, slider]);
  return draft ?? last;
}
