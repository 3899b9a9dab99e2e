import type { Store } from "logkeel";
import { useEffect, useState } from "react";
import { droppedIn } from "../files/dropped.js";
import { importFiles } from "../files/import.js";
import { attempt, notice } from "../state/notices.js";
import { useRevision } from "../state/revision.js";
import { route } from "../state/route.js";
import { useSignal } from "../state/signal.js";
import { listenToKeys } from "./keys.js";
import { SessionView } from "./Session.js";
import { Sidebar } from "./Sidebar.js";

/** How long good news stays. An error stays until it is dismissed. */
const NOTICE_MS = 8000;

export function App({ store }: { store: Store }) {
  const place = useSignal(route);
  const [isMenuOpen, setIsMenuOpen] = useState(false);
  const [isDragging, setIsDragging] = useState(false);
  const revision = useRevision(store);
  const closeMenu = () => setIsMenuOpen(false);
  useEffect(listenToKeys, []);

  return (
    <div
      className={`app ${isMenuOpen ? "menu-open" : ""} ${isDragging ? "dragging" : ""}`}
      onKeyDown={({ key }) => {
        if (key === "Escape") closeMenu();
      }}
      onDragOver={(event) => {
        if (!event.dataTransfer.types.includes("Files")) return;
        event.preventDefault();
        setIsDragging(true);
      }}
      onDragLeave={() => setIsDragging(false)}
      onDrop={(event) => {
        setIsDragging(false);
        if (!event.dataTransfer.types.includes("Files")) return;
        event.preventDefault();
        attempt(async () => importFiles(...(await droppedIn(event.dataTransfer.items))));
      }}
    >
      <Sidebar store={store} current={place.id} revision={revision} onDone={closeMenu} />
      <div className="shade" onClick={closeMenu} />
      <SessionView
        key={place.id}
        store={store}
        route={place}
        revision={revision}
        onMenu={() => setIsMenuOpen(true)}
      />
    </div>
  );
}

export function Notice() {
  const shown = useSignal(notice);
  useEffect(() => {
    if (!shown || shown.isError || shown.progress !== undefined) return;
    const timer = setTimeout(() => notice.set(undefined), NOTICE_MS);
    return () => clearTimeout(timer);
  }, [shown]);
  if (!shown) return null;
  return (
    <div
      className={`notice ${shown.isError ? "error" : ""}`}
      role={shown.isError ? "alert" : "status"}
    >
      <span>{shown.text}</span>
      {shown.progress === undefined ? (
        <button onClick={() => notice.set(undefined)}>Dismiss</button>
      ) : (
        <progress value={shown.progress} />
      )}
    </div>
  );
}
