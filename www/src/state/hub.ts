// Keeping the app's store in step with a hub.

import { keepSynced, type SyncConflict, type SyncStatus } from "logkeel/sync";
import { fields, string } from "../values.js";
import { notice, report } from "./notices.js";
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
/** The hub that the app's own server offers. It is used unless the user has chosen otherwise. */
export const offer = new Signal<Hub>(hub.get());
let stopper = new AbortController();

export async function startSyncing(): Promise<void> {
  addEventListener("storage", followSetting);
  followSetting();
  await fetchOffer();
}

export function chooseHub(chosen: Hub): void {
  // The offer may change, so it is not stored.
  if (isSame(chosen, offer.get())) localStorage.removeItem(SETTING);
  else localStorage.setItem(SETTING, JSON.stringify(chosen));
  followSetting();
}

export function isSame(a: Hub, b: Hub): boolean {
  return a.url === b.url && a.token === b.token;
}

function hubFrom(json: unknown): Hub {
  const { url, token } = fields(json);
  return { url: string(url) ?? "", token: string(token) ?? "" };
}

async function fetchOffer(): Promise<void> {
  const response = await fetch("hub.json", { cache: "no-store" });
  offer.set(hubFrom(response.ok ? await response.json() : null));
  followSetting();
}

function followSetting(): void {
  const chosen = localStorage.getItem(SETTING);
  const wanted = chosen ? hubFrom(JSON.parse(chosen)) : offer.get();
  if (isSame(wanted, hub.get())) return;
  stopper.abort();
  stopper = new AbortController();
  hub.set(wanted);
  hubStatus.set(undefined);
  if (wanted.url) syncWith(wanted, stopper.signal).catch(report);
}

async function syncWith(chosen: Hub, signal: AbortSignal): Promise<void> {
  const [headers, told] = [
    chosen.token ? { authorization: `Bearer ${chosen.token}` } : {},
    new Set<string>(),
  ];
  for await (const status of keepSynced(await store, { url: chosen.url, headers, signal })) {
    if (signal.aborted) return;
    hubStatus.set(status);
    const news = warningsIn(status).filter((warning) => !told.has(warning));
    for (const warning of news) told.add(warning);
    if (news.length > 0) notice.set({ text: news.join(" "), isError: true });
    // A server that was started again offers another hub. While it is down, the status says so already.
    if (["offline", "failed"].includes(status.state) && isSame(chosen, offer.get()))
      fetchOffer().catch(() => undefined);
  }
}

function warningsIn({ report }: SyncStatus): string[] {
  const { problems = [], conflicts = [] } = report ?? {};
  return [
    ...problems.map(({ error }) => `Not all could be synced: ${error.message}.`),
    ...conflicts.map(inWords),
  ];
}

function inWords({ session, actor, kind, name, value }: SyncConflict): string {
  const start = `Another device changed ${session ?? actor ?? "something"} too.`;
  if (kind === "records") return `${start} What was said here is kept as another version.`;
  return `${start} Its ${name} replaced this one's: ${JSON.stringify(value).slice(0, 200)}.`;
}
