import { memo, type ReactNode, useState } from "react";
import type { Block, Row } from "../conversation/blocks.js";
import { fields, string } from "../conversation/item.js";
import { counted, when } from "./format.js";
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

export function speakerOf({ item }: Block): "user" | "assistant" | undefined {
  if (item.kind === "text") return item.role === "system" ? undefined : item.role;
  return ["thinking", "call", "result"].includes(item.kind) ? "assistant" : undefined;
}

export const BlockView = memo(
  function BlockView({ session, block, isHeaded, isTarget, onCut }: Props) {
    const { first, last, item } = block;
    const speaker = speakerOf(block);
    return (
      <li className={`block ${speaker ?? ""} ${isTarget ? "target" : ""}`}>
        {isHeaded && (
          <header>
            <b>{speaker === "user" ? "You" : (first.model ?? "Assistant")}</b>
            <time>{when(first.time ?? first.ts * 1000)}</time>
          </header>
        )}
        <Body session={session} block={block} isTarget={isTarget} />
        {item.kind === "text" && speaker && <Cuts row={last} onCut={onCut} />}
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
        <time>{new Date(row.ts * 1000).toLocaleString()}</time>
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
  isTarget,
}: Pick<Props, "session" | "block" | "isTarget">) {
  const fold = (
    label: string,
    gist: string,
    content: () => ReactNode,
    ending?: { output: string; isError: boolean },
  ) => <Fold label={label} gist={gist} content={content} ending={ending} startsOpen={isTarget} />;
  switch (item.kind) {
    case "text":
      if (item.role === "system")
        return fold("Context", item.text, () => <Plain text={item.text} />);
      return item.role === "user" ? <Plain text={item.text} /> : <Prose text={item.text} />;
    case "thinking":
      return fold("Thinking", item.text, () => <Prose text={item.text} />);
    case "call":
      return fold(item.name, gistOf(item.input), () => <Input input={item.input} />, result);
    case "result":
      return fold("Result", item.output, () => null, item);
    case "image":
      return <Image session={session} source={item.source} />;
    case "note":
      return <p className="note">{item.text}</p>;
    case "damage":
      return <Damage texts={[item.text]} />;
    case "other":
      return <Plain className="code" text={JSON.stringify(item.value)} />;
  }
}

interface FoldProps {
  label: string;
  gist: string;
  /** It is rendered only once it is opened. */
  content: () => ReactNode;
  ending: { output: string; isError: boolean } | undefined;
  startsOpen: boolean;
}

function Fold({ label, gist, content, ending, startsOpen }: FoldProps) {
  const [isOpen, setIsOpen] = useState(startsOpen);
  return (
    <details open={isOpen} onToggle={({ currentTarget }) => setIsOpen(currentTarget.open)}>
      <summary>
        <b>{label}</b>
        <span>{gist.slice(0, 200)}</span>
        {ending && (
          <small className={ending.isError ? "failed" : ""}>
            {ending.isError
              ? "failed"
              : counted(ending.output.trimEnd().split("\n").length, "line")}
          </small>
        )}
      </summary>
      {isOpen && (
        <div>
          {content()}
          {ending && <Plain className="code output" text={ending.output} />}
        </div>
      )}
    </details>
  );
}

/** A call's command or path says most about it, and is usually its first text. */
function gistOf(input: unknown): string {
  const { command, path, file_path, ...rest } = fields(input);
  return (
    string(
      input,
      Array.isArray(command) ? command.join(" ") : command,
      path,
      file_path,
      ...Object.values(rest),
    ) ?? ""
  );
}

function Input({ input }: { input: unknown }) {
  const members =
    typeof input === "object" && input !== null
      ? Object.entries(input)
      : [["input", input] as const];
  return (
    <dl>
      {members.map(([name, value]) => (
        <div key={name}>
          <dt>{name}</dt>
          <dd>
            <Plain className="code" text={string(value) ?? JSON.stringify(value)} />
          </dd>
        </div>
      ))}
    </dl>
  );
}
