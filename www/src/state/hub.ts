// Keeping the app's store in step with a hub.

import { keepSynced, type SyncStatus } from "logkeel/sync";
import { fields, string } from "../values.js";
import { report } from "./notices.js";
import { Signal } from "./signal.js";
import { store } from "./store.js";

/** An empty URL means none. */
export interface Hub {
  url: string;
  token: string;
}

const SETTING = "logkeel-hub";

export const hub = new Signal<Hub>({ url: "", token: "" });
export const hubStatus = new Signal<SyncStatus | undefined>(undefined);
let stopper = new AbortController();

/** Syncs with the hub that the user chose, in any tab, or else with any that the app's own server offers. */
export async function startSyncing(): Promise<void> {
  addEventListener("storage", ({ key, newValue }) => {
    if (key === SETTING) switchTo(JSON.parse(newValue ?? "null"));
  });
  const chosen = localStorage.getItem(SETTING);
  switchTo(chosen ? JSON.parse(chosen) : await (await fetch("hub.json")).json());
}

export function chooseHub(chosen: Hub): void {
  localStorage.setItem(SETTING, JSON.stringify(chosen));
  switchTo(chosen);
}

function switchTo(setting: unknown): void {
  const { url, token } = fields(setting);
  stopper.abort();
  stopper = new AbortController();
  hub.set({ url: string(url) ?? "", token: string(token) ?? "" });
  hubStatus.set(undefined);
  if (hub.get().url) follow(hub.get(), stopper.signal).catch(report);
}

async function follow({ url, token }: Hub, signal: AbortSignal): Promise<void> {
  const headers = token ? { authorization: `Bearer ${token}` } : {};
  for await (const status of keepSynced(await store, { url, headers, signal })) {
    if (signal.aborted) return;
    hubStatus.set(status);
    const [problem] = status.report?.problems ?? [];
    if (problem) report(new Error(`Not all could be synced: ${problem.error.message}`));
  }
}
