import { preload, type Store } from "logkeel";
import { createRoot } from "react-dom/client";
import { loadReader } from "./conversation/reader.js";
import { freeCutImports } from "./files/leftovers.js";
import { startSyncing } from "./state/hub.js";
import { report } from "./state/notices.js";
import { store } from "./state/store.js";
import { App, Notice } from "./views/App.js";

const root = createRoot(document.body.appendChild(document.createElement("div")), {
  onUncaughtError(error) {
    report(error);
    render();
  },
});

function render(opened?: Store): void {
  root.render(
    <>
      {opened && <App store={opened} />}
      <Notice />
    </>,
  );
}

render();
// With every part at hand, a tab that stays open works offline.
store
  .then(render)
  .then(() => Promise.all([preload(), loadReader(), startSyncing(), freeCutImports()]))
  .catch(report);
