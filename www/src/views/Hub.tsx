import type { SyncStatus } from "logkeel/sync";
import { useState } from "react";
import { chooseHub, hub, hubStatus, isSame, offer } from "../state/hub.js";
import { useSignal } from "../state/signal.js";
import { Dialog } from "./Dialog.js";
import { ServerFields } from "./ServerFields.js";

function inWords(status: SyncStatus | undefined, host: string): string {
  switch (status?.state) {
    case "synced":
      return `In step with ${host}`;
    case "offline":
      return `Can't reach ${host}; trying again`;
    case "failed":
      return status.error?.code === "Unauthorized"
        ? `${host} refuses the token`
        : `Can't sync with ${host}`;
    default:
      return `Syncing with ${host}…`;
  }
}

/** How sync stands, as a button that opens its setting. */
export function HubSetting() {
  const [{ url, token }, status] = [useSignal(hub), useSignal(hubStatus)];
  const offered = useSignal(offer);
  const [isOpen, setIsOpen] = useState(false);
  return (
    <>
      <button className="quiet" onClick={() => setIsOpen(true)}>
        {url ? inWords(status, new URL(url).host) : "Sync with a hub"}
      </button>
      {isOpen && (
        <Dialog
          title="Sync with a hub"
          action="Save"
          onClose={() => setIsOpen(false)}
          onSubmit={(field) => chooseHub({ url: field("url"), token: field("secret") })}
        >
          <p>
            The hub gets all your sessions, and this browser gets the hub's. To be one, run{" "}
            <code>logkeel serve --origin {location.origin}</code>. Leave the address empty to stop.
          </p>
          <ServerFields
            url={url}
            placeholder="http://127.0.0.1:8080"
            secret={token}
            secretLabel="Token"
          />
          {offered.url && !isSame(offered, { url, token }) && (
            <button
              type="button"
              onClick={() => {
                chooseHub(offered);
                setIsOpen(false);
              }}
            >
              Use this server's own hub
            </button>
          )}
          {status?.error && <p className="damage">{status.error.message}</p>}
        </Dialog>
      )}
    </>
  );
}
