// Which model answers. All tabs share the choice, but each has its own copy of the key.

import { Signal } from "../state/signal.js";
import { type Endpoint, modelAt } from "./completions.js";
import type { Model } from "./model.js";
import { scripted } from "./scripted.js";

/** Under its URL, so that a change of server can't send it there. */
const keyName = (url: string) => `logkeel-key ${url}`;

function stored(): Endpoint {
  const url = localStorage.getItem("logkeel-url") ?? "";
  const model = localStorage.getItem("logkeel-model") ?? "";
  return { url, model, key: sessionStorage.getItem(keyName(url)) ?? "" };
}

/** An empty URL means the scripted agent. The key outlives a reload, but not its tab. */
export const endpoint = new Signal(stored());
addEventListener("storage", () => endpoint.set(stored()));

/** While the user is asked to choose a model, what to call when they are done. */
export const choosing = new Signal<(() => void) | undefined>(undefined);

export function askForModel(): Promise<void> {
  const earlier = choosing.get();
  return new Promise((resolve) => {
    choosing.set(() => {
      choosing.set(undefined);
      earlier?.();
      resolve();
    });
  });
}

export function choose({ url, model, key }: Endpoint): void {
  sessionStorage.removeItem(keyName(endpoint.get().url));
  sessionStorage.setItem(keyName(url), key);
  localStorage.setItem("logkeel-needs-key", url && key ? "yes" : "");
  localStorage.setItem("logkeel-model", model);
  localStorage.setItem("logkeel-url", url);
  endpoint.set(stored());
}

/** Whether another tab has given the endpoint a key, which this one lacks. */
export function lacksKey(): boolean {
  return Boolean(localStorage.getItem("logkeel-needs-key")) && !stored().key;
}

export async function chosenModel(): Promise<Model> {
  if (lacksKey()) await askForModel();
  if (lacksKey())
    throw new Error("The model needs its API key in this tab. Ask again, and enter it.");
  return stored().url ? modelAt(stored()) : scripted;
}
