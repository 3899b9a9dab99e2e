// What a session with no records shows.

import type { SessionDocument, Store } from "logkeel";
import { useEffect, useState } from "react";
import { LEFT_OUT } from "../conversation/rows.js";
import { report } from "../state/notices.js";
import { Fold } from "./Fold.js";
import { Plain } from "./Text.js";

/** Some programs keep a whole session in a document, such as a snapshot. */
export function Empty({ store, id }: { store: Store; id: string }) {
  const [documents, setDocuments] = useState<SessionDocument[]>();
  useEffect(() => void store.session(id).documents().then(setDocuments, report), [store, id]);
  const shown = documents?.filter(({ name }) => name !== LEFT_OUT);
  if (!shown?.length) return shown && <Welcome />;
  return (
    <div className="documents">
      <p className="note">This session has no records, but it has these documents.</p>
      {shown.map(({ name, value }) => (
        <Fold key={name} label={name} gist="" startsOpen={false}>
          <Plain className="code" text={JSON.stringify(value, null, 2)} />
        </Fold>
      ))}
    </div>
  );
}

function Welcome() {
  return (
    <div className="welcome">
      <h2>An answer that survives a reload</h2>
      <ol>
        <li>Send any message.</li>
        <li>Reload the page while the answer is coming.</li>
        <li>Find it kept, and continue it. Or watch it from a second tab.</li>
      </ol>
      <p>
        You can also drop in logs from Claude Code, Codex, Gemini CLI, opencode or pi, a folder of
        them, a download from ChatGPT or Claude.ai, or an export. They stay in this browser, unless
        it syncs with a hub.
      </p>
    </div>
  );
}
