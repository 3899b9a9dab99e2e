// Stored text. It only ever becomes text nodes, and nothing in it is fetched.

import { Children, memo, useState, type ReactNode } from "react";
import Markdown, { type Components } from "react-markdown";
import gfm from "remark-gfm";
import { sectionsOf } from "../conversation/sections.js";
import { useSignal } from "../state/signal.js";
import { sought, splitAt } from "../state/sought.js";
import { counted } from "./format.js";

/** An event may have 64 MiB, which would hold the page up. */
const [MOST_CHARS, MOST_PROSE_CHARS] = [20_000, 200_000];
/** Parsing some Markdown takes time in the square of its length, so a longer section is shown as it is. */
const MOST_SECTION_CHARS = 60_000;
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

/** The start of `text`, and a button that shows more of it. */
function useStart(text: string, chars: number): [string, ReactNode] {
  const [asked, setAsked] = useState(chars);
  const [beforeMatch = "", match] = splitAt(useSignal(sought), text.slice(0, MOST_SOUGHT_CHARS));
  const shown = Math.max(asked, match === undefined ? 0 : beforeMatch.length + MOST_CHARS);
  const more = (
    <button className="quiet" onClick={() => setAsked(shown * 8)}>
      Show more of {counted(text.length, "character")}
    </button>
  );
  return [text.slice(0, shown), text.length > shown && more];
}

export function Plain({ text, className = "plain" }: { text: string; className?: string }) {
  const [start, more] = useStart(text, MOST_CHARS);
  return (
    <>
      <pre className={className}>
        <Marked text={start} />
      </pre>
      {more}
    </>
  );
}

export function Prose({ text }: { text: string }) {
  const [start, more] = useStart(text, MOST_PROSE_CHARS);
  // A link's definition holds only in its own section, so a text of ordinary length stays whole.
  const sections = start.length > MOST_CHARS ? sectionsOf(start) : [start];
  return (
    <div className="prose">
      {sections.map((section, index) => (
        <Section key={index} text={section} />
      ))}
      {more}
    </div>
  );
}

const Section = memo(function Section({ text }: { text: string }) {
  if (text.length > MOST_SECTION_CHARS) return <Plain text={text} />;
  return (
    <Markdown remarkPlugins={[gfm]} components={COMPONENTS}>
      {text}
    </Markdown>
  );
});
