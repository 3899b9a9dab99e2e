import { type ReactNode, useEffect, useMemo, useRef, useState } from "react";
import type { Store } from "logkeel";
import { type Block, blocksOf, type Row } from "../conversation/blocks.js";
import { report } from "../state/notices.js";
import type { Route } from "../state/route.js";
import { useSignal } from "../state/signal.js";
import { sought, splitAt } from "../state/sought.js";
import { EMPTY, SlidingWindow } from "../state/window.js";
import { BlockView, type Cut, Damage, RawRow, speakerOf } from "./Block.js";
import { useScroller } from "./scroll.js";

/** It loads more when fewer screens than this are left. */
const MARGIN_SCREENS = 1.5;

interface Props {
  store: Store;
  route: Route;
  isRaw: boolean;
  /** It goes to the end whenever this changes. */
  sent: number;
  onCut: Cut;
  /** Shown in place of no records. */
  empty: ReactNode;
  /** Shown after the last record. */
  children: ReactNode;
}

export function Log({ store, route: { id, at }, isRaw, sent, onCut, empty, children }: Props) {
  const [view, setView] = useState(EMPTY);
  const [isAtEnd, setIsAtEnd] = useState(true);
  const [slider] = useState(() => new SlidingWindow(() => store.session(id), isRaw, setView));
  /** The view for which more was asked, so that it is asked once. */
  const asked = useRef(view);

  useEffect(() => {
    const stopper = new AbortController();
    slider.follow(at, stopper.signal).catch(report);
    return () => stopper.abort();
  }, [slider, at]);

  useEffect(() => {
    if (sent > 0) slider.load().catch(report);
  }, [slider, sent]);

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
          {view.load.count > 0 && view.rows.length === 0 && empty}
          <ol>
            {isRaw ? (
              view.rows.map((row) => (
                <RawRow
                  key={row.cursor}
                  row={row}
                  isTarget={row.seq === view.load.at}
                  onCut={onCut}
                />
              ))
            ) : (
              <Blocks session={id} rows={view.rows} target={view.load.at} onCut={onCut} />
            )}
          </ol>
          {!view.hasNewer && <Damage texts={view.damage} />}
          {!view.hasNewer && children}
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

function Blocks({
  session,
  rows,
  target = 0,
  onCut,
}: {
  session: string;
  rows: Row[];
  target: number | undefined;
  onCut: Cut;
}) {
  const blocks = useMemo(() => blocksOf(rows), [rows]);
  const speakers = blocks.map(speakerOf);
  const isLoaded = target >= (rows[0]?.seq ?? Infinity);
  const wanted = useSignal(sought);
  // A result is shown with its call, and a record of bookkeeping not at all.
  const own = blocks.filter(({ first, last }) => first.seq === target || last.seq === target);
  const found =
    isLoaded &&
    (own.find((block) => holds(block, wanted)) ??
      own[0] ??
      blocks.find(({ last }) => last.seq > target));
  return blocks.map((block, index) => (
    <BlockView
      key={block.key}
      session={session}
      block={block}
      isHeaded={
        speakers[index] !== undefined &&
        (speakers[index] === "user" || speakers[index] !== speakers[index - 1])
      }
      isTarget={block === found}
      onCut={onCut}
    />
  ));
}

function holds({ item, result }: Block, wanted: string): boolean {
  return splitAt(wanted, JSON.stringify([item, result])).length > 1;
}
