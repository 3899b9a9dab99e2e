import { memo, type PointerEvent, useSyncExternalStore } from "react";
import type { Version } from "../conversation/alternatives.js";
import type { Block, Row } from "../conversation/blocks.js";
import { linkTo } from "../state/route.js";
import { Signal } from "../state/signal.js";
import { Call, Fold } from "./Fold.js";
import { moment } from "./format.js";
import { Image } from "./Image.js";
import { Plain, Prose } from "./Text.js";
import { Versions } from "./Versions.js";

/** To regenerate, `row` is the question's. */
export type Action =
  { kind: "fork" | "rewind" | "regenerate"; row: Row } | { kind: "edit"; row: Row; text: string };
/** There is none while a branch is shown. */
export type Act = ((action: Action) => void) | undefined;

const LABELS = {
  edit: "Edit",
  regenerate: "Regenerate",
  fork: "Fork here",
  rewind: "Rewind to here",
};

interface Props {
  session: string;
  block: Block;
  /** Whether the speaker differs from the last block's. */
  isHeaded: boolean;
  isTarget: boolean;
  /** The last question before it, if that is in the page. */
  question: Row | undefined;
  versions: Version[] | undefined;
  act: Act;
}

/** The key of the block whose actions are shown. */
const pointedAt = new Signal<string | undefined>(undefined);

/** A tap also hovers, before its click. So CSS alone would put a button under the finger, and press it. */
function usePointing(key: string) {
  const isPointedAt = useSyncExternalStore(pointedAt.watch, () => pointedAt.get() === key);
  const onMouse = (to?: string) => (event: PointerEvent) => {
    if (event.pointerType === "mouse") pointedAt.set(to);
  };
  return {
    "data-pointed-at": isPointedAt || undefined,
    onPointerMove: onMouse(key),
    onPointerLeave: onMouse(),
    onClick: () => pointedAt.set(key),
  };
}

export function speakerOf({ item, entry }: Block): "user" | "assistant" | undefined {
  if (item.kind === "text") return item.role === "system" ? undefined : item.role;
  // An image may come before the text of its prompt.
  if (
    item.kind === "image" &&
    entry?.items.some((other) => other.kind === "text" && other.role === "user")
  )
    return "user";
  return ["thinking", "call", "result"].includes(item.kind) ? "assistant" : undefined;
}

/** A cut after such a record would leave a call with no result, which a model refuses. */
function awaitsResult({ entries }: Row): boolean {
  const items = entries.flatMap((entry) => entry.items);
  const count = (wanted: string) => items.filter(({ kind }) => kind === wanted).length;
  return count("call") > count("result");
}

function actionsOf({ item, entry, first, last }: Block, question: Row | undefined): Action[] {
  if (item.kind !== "text" || item.role === "system" || entry?.seq === 0 || entry?.isTakenBack)
    return [];
  if (awaitsResult(last)) return [];
  const asking: Action | undefined =
    item.role === "user"
      ? { kind: "edit", row: first, text: item.text }
      : question && { kind: "regenerate", row: question };
  return [...(asking ? [asking] : []), ...cutsAfter(last)];
}

function cutsAfter(row: Row): Action[] {
  return [
    { kind: "fork", row },
    { kind: "rewind", row },
  ];
}

export const BlockView = memo(
  function BlockView({ session, block, isHeaded, isTarget, question, versions, act }: Props) {
    const { first, entry } = block;
    const speaker = speakerOf(block);
    return (
      <li
        className={`block ${speaker ?? ""} ${isTarget ? "target" : ""}`}
        data-seq={first.seq}
        {...usePointing(block.key)}
      >
        {(isHeaded || versions) && (
          <header>
            {speaker && <b>{speaker === "user" ? "You" : (entry?.model ?? "Assistant")}</b>}
            <time>{moment(entry?.time ?? first.ts * 1000)}</time>
            {versions && <Versions id={session} seq={first.seq} versions={versions} />}
          </header>
        )}
        <Body key={String(isTarget)} session={session} block={block} isTarget={isTarget} />
        <Actions actions={actionsOf(block, question)} act={act} />
      </li>
    );
  },
  // Blocks are made anew for each view, from rows that are not.
  ({ block: a, ...propsOfA }, { block: b, ...propsOfB }) =>
    a.first === b.first &&
    a.last === b.last &&
    Object.entries(propsOfA).every(
      ([name, value]) => value === propsOfB[name as keyof typeof propsOfB],
    ),
);

export const RawRow = memo(function RawRow({
  row,
  isTarget,
  act,
}: Pick<Props, "isTarget" | "act"> & { row: Row }) {
  return (
    <li
      className={`block raw ${isTarget ? "target" : ""}`}
      data-seq={row.seq}
      {...usePointing(row.cursor)}
    >
      <Damage texts={row.damage} />
      <header>
        <b>{row.seq}</b>
        <code>{row.cursor}</code>
        <time>stored {new Date(row.ts * 1000).toLocaleString()}</time>
      </header>
      <Plain className="code" text={row.json} />
      <Actions actions={cutsAfter(row)} act={act} />
    </li>
  );
});

export function Damage({ texts }: { texts: string[] }) {
  return texts.map((text, index) => (
    <p key={index} className="damage">
      {text}
    </p>
  ));
}

function Actions({ actions, act }: { actions: Action[]; act: Act }) {
  if (!act || actions.length === 0) return null;
  return (
    <div className="cuts">
      {actions.map((action) => (
        <button key={action.kind} onClick={() => act(action)}>
          {LABELS[action.kind]}
        </button>
      ))}
    </div>
  );
}

function Body({
  session,
  block: { item, result },
  isTarget: startsOpen,
}: Pick<Props, "session" | "block" | "isTarget">) {
  switch (item.kind) {
    case "text":
      if (item.role !== "system")
        return item.role === "user" ? <Plain text={item.text} /> : <Prose text={item.text} />;
      return (
        <Fold label="Context" gist={item.text} startsOpen={startsOpen}>
          <Plain text={item.text} />
        </Fold>
      );
    case "thinking":
      return (
        <Fold label="Thinking" gist={item.text} startsOpen={startsOpen}>
          <Prose text={item.text} />
        </Fold>
      );
    case "call":
      return <Call call={item} result={result} startsOpen={startsOpen} />;
    case "result":
      return <Fold label="Result" gist={item.output} result={item} startsOpen={startsOpen} />;
    case "image":
      return <Image session={session} source={item.source} />;
    case "note":
      return <p className="note">{[item.label, item.detail].filter(Boolean).join(": ")}</p>;
    case "subagent":
      return (
        <p className="note">
          <a href={linkTo({ id: item.session })}>The subagent's session</a>
        </p>
      );
    case "damage":
      return <Damage texts={[item.text]} />;
    case "other":
      return <Plain className="code" text={item.json} />;
  }
}
