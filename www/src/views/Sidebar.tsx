import type { StorageUse, Store } from "logkeel";
import { useEffect, useRef, useState } from "react";
import { chosenIn } from "../files/dropped.js";
import { exportFile } from "../files/export.js";
import { importFiles } from "../files/import.js";
import { attempt, notice, report } from "../state/notices.js";
import { historyChanges } from "../state/revision.js";
import { goTo, newId } from "../state/route.js";
import { useSignal } from "../state/signal.js";
import { size } from "./format.js";
import { HubSetting } from "./Hub.js";
import { Search } from "./Search.js";
import { Sessions } from "./Sessions.js";

interface Props {
  store: Store;
  current: string;
  /** It differs whenever the store has changed. */
  revision: unknown;
  /** Called when the user has chosen where to go. */
  onDone: () => void;
}

export function Sidebar({ store, current, revision, onDone }: Props) {
  const [query, setQuery] = useState("");
  const text = query.trim();
  const changes = useSignal(historyChanges);
  // Text such as `#include` may be tags, or something that was said.
  const tags = text.startsWith("#") ? text.split(/[\s#]+/).filter(Boolean) : [];

  return (
    <nav
      aria-label="Sessions"
      onClick={({ target }) => {
        if ((target as Element).closest("a")) onDone();
      }}
    >
      <header className="bar">
        <span className="brand">logkeel</span>
        <Picker onDone={onDone} />
        <button
          className="primary"
          onClick={() => {
            goTo({ id: newId() });
            onDone();
          }}
        >
          New chat
        </button>
      </header>
      <input
        type="search"
        aria-label="Search"
        placeholder="Search, or #tag (Ctrl K)"
        value={query}
        onChange={({ target }) => setQuery(target.value)}
      />
      <div className="lists">
        {(!text || tags.length > 0) && <Sessions store={store} tags={tags} current={current} />}
        {text && <Search key={`${changes} ${text}`} store={store} text={text} />}
      </div>
      <footer>
        <Storage store={store} revision={revision} />
        <Picker className="quiet" isForFolder onDone={onDone} />
        <button className="quiet" onClick={() => attempt(() => exportFile())}>
          Export all
        </button>
        <HubSetting />
      </footer>
    </nav>
  );
}

function Storage({ store, revision }: Pick<Props, "store" | "revision">) {
  const [use, setUse] = useState<StorageUse>();
  useEffect(() => void store.storage().then(setUse, report), [store, revision]);

  async function persist() {
    if (!(await store.persist()))
      notice.set({
        text: "The browser declined. It may agree once you bookmark this page or use it more. Until then, export what you need.",
      });
    setUse(await store.storage());
  }

  return (
    <>
      {use && (
        <p>
          {size(use.usage)} of {size(use.quota)} used.{" "}
          {use.persistent
            ? "The browser will keep it."
            : "The browser may clear it when the disk runs low."}
        </p>
      )}
      {use?.persistent === false && (
        <button className="quiet" onClick={() => attempt(persist)}>
          Ask it to keep it
        </button>
      )}
    </>
  );
}

function Picker({
  className = "",
  isForFolder = false,
  onDone,
}: {
  className?: string;
  isForFolder?: boolean;
  onDone: () => void;
}) {
  const input = useRef<HTMLInputElement>(null);
  return (
    <>
      <button className={className} onClick={() => input.current?.click()}>
        {isForFolder ? "Open a folder" : "Open a file"}
      </button>
      <input
        ref={input}
        type="file"
        multiple
        hidden
        {...(isForFolder && { webkitdirectory: "" })}
        onChange={({ target }) => {
          const files = target.files ? chosenIn(target.files) : [];
          // Otherwise choosing the same file again would be no change.
          target.value = "";
          attempt(() => importFiles(files));
          onDone();
        }}
      />
    </>
  );
}
