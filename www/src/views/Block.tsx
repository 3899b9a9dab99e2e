import { memo } from "react";
import type { Block, Row } from "../conversation/blocks.js";
import { linkTo } from "../state/route.js";
import { Call, Fold } from "./Fold.js";
import { moment } from "./format.js";
import { Image } from "./Image.js";
import { Plain, Prose } from "./Text.js";

export type Cut = (how: "fork" | "rewind", row: Row) => void;

interface Props {
  session: string;
  block: Block;
  /** Whether the speaker differs from the last block's. */
  isHeaded: boolean;
  isTarget: boolean;
  onCut: Cut;
}

export function speakerOf({ item, entry }: Block): "user" | "assistant" | undefined {
  if (item.kind === "text") return item.role === "system" ? undefined : item.role;
  // An image may come before the text of its prompt.
  const isPrompt = entry?.items.some((other) => other.kind === "text" && other.role === "user");
  if (item.kind === "image" && isPrompt) return "user";
  return ["thinking", "call", "result"].includes(item.kind) ? "assistant" : undefined;
}

/** A cut after such a record would leave a call with no result, which a model refuses. */
function awaitsResult({ entries }: Row): boolean {
  const items = entries.flatMap((entry) => entry.items);
  const count = (wanted: string) => items.filter(({ kind }) => kind === wanted).length;
  return count("call") > count("result");
}

export const BlockView = memo(
  function BlockView({ session, block, isHeaded, isTarget, onCut }: Props) {
    const { first, last, item, entry } = block;
    const speaker = speakerOf(block);
    return (
      <li className={`block ${speaker ?? ""} ${isTarget ? "target" : ""}`}>
        {isHeaded && (
          <header>
            <b>{speaker === "user" ? "You" : (entry?.model ?? "Assistant")}</b>
            <time>{moment(entry?.time ?? first.ts * 1000)}</time>
          </header>
        )}
        <Body key={String(isTarget)} session={session} block={block} isTarget={isTarget} />
        {item.kind === "text" && speaker && entry?.seq !== 0 && !awaitsResult(last) && (
          <Cuts row={last} onCut={onCut} />
        )}
      </li>
    );
  },
  // Blocks are made anew for each view, from rows that are not.
  (a, b) =>
    a.block.last === b.block.last &&
    a.block.first === b.block.first &&
    a.isHeaded === b.isHeaded &&
    a.isTarget === b.isTarget,
);

export const RawRow = memo(function RawRow({
  row,
  isTarget,
  onCut,
}: Pick<Props, "isTarget" | "onCut"> & { row: Row }) {
  return (
    <li className={`block raw ${isTarget ? "target" : ""}`}>
      <Damage texts={row.damage} />
      <header>
        <b>{row.seq}</b>
        <code>{row.cursor}</code>
        <time>stored {new Date(row.ts * 1000).toLocaleString()}</time>
      </header>
      <Plain className="code" text={row.json} />
      <Cuts row={row} onCut={onCut} />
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

function Cuts({ row, onCut }: { row: Row; onCut: Cut }) {
  return (
    <div className="cuts">
      <button onClick={() => onCut("fork", row)}>Fork here</button>
      <button onClick={() => onCut("rewind", row)}>Rewind to here</button>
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
          <a href={linkTo(item.session)}>The subagent's session</a>
        </p>
      );
    case "damage":
      return <Damage texts={[item.text]} />;
    case "other":
      return <Plain className="code" text={item.json} />;
  }
}
