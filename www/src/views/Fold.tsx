// What is shown as one line until it is opened: tool calls, results, thoughts and context.

import { type ReactNode, useMemo, useState } from "react";
import type { Result } from "../conversation/blocks.js";
import { type Change, changesOf, tally } from "../conversation/edit.js";
import type { Item } from "../conversation/item.js";
import { string } from "../values.js";
import { counted } from "./format.js";
import { Plain } from "./Text.js";

interface Props {
  label: string;
  gist: string;
  /** They are rendered only once it is opened. */
  children?: ReactNode;
  result?: Result | undefined;
  /** Shown in place of the result's length. */
  outcome?: string | undefined;
  startsOpen: boolean;
}

export function Fold({ label, gist, children, result, outcome, startsOpen }: Props) {
  const [isOpen, setIsOpen] = useState(startsOpen);
  return (
    <details open={isOpen} onToggle={({ currentTarget }) => setIsOpen(currentTarget.open)}>
      <summary>
        <b>{label}</b>
        <span>{gist.slice(0, 200)}</span>
        {result?.isError && <small className="failed">failed</small>}
        {result?.isError === false && (
          <small>{outcome ?? counted(result.output.trimEnd().split("\n").length, "line")}</small>
        )}
      </summary>
      {isOpen && (
        <div>
          {children}
          {result && <Plain className="code output" text={result.output} />}
        </div>
      )}
    </details>
  );
}

export function Call({
  call,
  ...props
}: Pick<Props, "result" | "startsOpen"> & { call: Extract<Item, { kind: "call" }> }) {
  const input = useMemo((): unknown => JSON.parse(call.input), [call]);
  const changes = useMemo(() => changesOf(input), [input]);
  return (
    <Fold label={call.name} gist={call.gist} outcome={changes && tally(changes)} {...props}>
      {changes ? <Changes changes={changes} /> : <Input input={input} />}
    </Fold>
  );
}

function Changes({ changes }: { changes: Change[] }) {
  return (
    <div className="code changes">
      {changes.map(({ sign, lines }, index) => (
        <Plain
          key={index}
          className={{ "+": "added", "-": "removed", " ": "" }[sign]}
          text={lines.map((line) => `${sign} ${line}`).join("\n")}
        />
      ))}
    </div>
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
