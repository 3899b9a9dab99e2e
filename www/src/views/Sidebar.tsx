import type { StorageUse, Store } from "logkeel";
import { useEffect, useRef, useState } from "react";
import { exportFile } from "../files/export.js";
import { importFiles } from "../files/import.js";
import { attempt, notice, report } from "../state/notices.js";
import { goTo, newId } from "../state/route.js";
import { size } from "./format.js";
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
  const picker = useRef<HTMLInputElement>(null);
  const text = query.trim();

  return (
    <nav
      aria-label="Sessions"
      onClick={({ target }) => {
        if ((target as Element).closest("a")) onDone();
      }}
    >
      <header className="bar">
        <span className="brand">logkeel</span>
        <button onClick={() => picker.current?.click()}>Open a file</button>
        <button
          className="primary"
          onClick={() => {
            goTo(newId());
            onDone();
          }}
        >
          New chat
        </button>
        <input
          ref={picker}
          type="file"
          multiple
          hidden
          onChange={({ target }) => {
            const files = [...(target.files ?? [])];
            // Otherwise choosing the same file again would be no change.
            target.value = "";
            attempt(() => importFiles(files));
            onDone();
          }}
        />
      </header>
      <input
        type="search"
        aria-label="Search"
        placeholder="Search, or #tag (Ctrl K)"
        value={query}
        onChange={({ target }) => setQuery(target.value)}
      />
      {text && !text.startsWith("#") ? (
        <Search key={text} store={store} text={text} />
      ) : (
        <Sessions store={store} tags={text.split(/[\s#]+/).filter(Boolean)} current={current} />
      )}
      <Storage store={store} revision={revision} />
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
    <footer>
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
      <button className="quiet" onClick={() => attempt(() => exportFile())}>
        Export all
      </button>
    </footer>
  );
}
