// Stored text. It only ever becomes text nodes, and nothing in it is fetched.

import { Children, memo, useState, type ReactNode } from "react";
import Markdown, { type Components } from "react-markdown";
import gfm from "remark-gfm";
import { useSignal } from "../state/signal.js";
import { sought, splitAt } from "../state/sought.js";
import { counted } from "./format.js";

/** An event may have 64 MiB, which would hold the page up. */
const MOST_CHARS = 20_000;
/** More is shown unasked to reach a match, but no further in than this. */
const MOST_SOUGHT_CHARS = 200_000;

/** What Markdown puts text straight into, besides a link. */
const TEXT_TAGS = [
  "p",
  "li",
  "th",
  "td",
  "em",
  "strong",
  "del",
  "code",
  "h1",
  "h2",
  "h3",
  "h4",
  "h5",
  "h6",
] as const;

const withMarks = (children: ReactNode) =>
  Children.map(children, (child) => (typeof child === "string" ? <Marked text={child} /> : child));

function marking(Tag: (typeof TEXT_TAGS)[number]): NonNullable<Components["p"]> {
  return ({ id, className, style, children }) => (
    <Tag {...{ id, className, style }}>{withMarks(children)}</Tag>
  );
}

const COMPONENTS: Components = {
  ...Object.fromEntries(TEXT_TAGS.map((tag) => [tag, marking(tag)])),
  a: ({ href, children }) => (
    <a href={href} target="_blank" rel="noreferrer">
      {withMarks(children)}
    </a>
  ),
  img: ({ src, alt }) => `![${alt ?? ""}](${src ?? ""})`,
};

export function Marked({ text }: { text: string }) {
  return splitAt(useSignal(sought), text).map((part, index) =>
    index % 2 ? <mark key={index}>{part}</mark> : part,
  );
}

export function Plain({ text, className = "plain" }: { text: string; className?: string }) {
  const [asked, setShown] = useState(MOST_CHARS);
  const [beforeMatch = "", match] = splitAt(useSignal(sought), text.slice(0, MOST_SOUGHT_CHARS));
  const shown = Math.max(asked, match === undefined ? 0 : beforeMatch.length + MOST_CHARS);
  return (
    <>
      <pre className={className}>
        <Marked text={text.slice(0, shown)} />
      </pre>
      {text.length > shown && (
        <button className="quiet" onClick={() => setShown(shown * 8)}>
          Show more of {counted(text.length, "character")}
        </button>
      )}
    </>
  );
}

export const Prose = memo(function Prose({ text }: { text: string }) {
  if (text.length > MOST_CHARS) return <Plain text={text} />;
  return (
    <div className="prose">
      <Markdown remarkPlugins={[gfm]} components={COMPONENTS}>
        {text}
      </Markdown>
    </div>
  );
});
