// Stored text. It only ever becomes text nodes, and nothing in it is fetched.

import { memo, useState } from "react";
import Markdown, { type Components } from "react-markdown";
import gfm from "remark-gfm";
import { counted } from "./format.js";

/** An event may have 64 MiB, which would hold the page up. */
const MOST_CHARS = 20_000;

const COMPONENTS: Components = {
  a: ({ href, children }) => (
    <a href={href} target="_blank" rel="noreferrer">
      {children}
    </a>
  ),
  img: ({ src, alt }) => `![${alt ?? ""}](${src ?? ""})`,
};

export function Plain({ text, className = "plain" }: { text: string; className?: string }) {
  const [shown, setShown] = useState(MOST_CHARS);
  return (
    <>
      <pre className={className}>{text.slice(0, shown)}</pre>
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
