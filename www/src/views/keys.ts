// The keys that move between the page's parts.

const find = (selector: string) => document.querySelector<HTMLElement>(selector);

/** Up and down go through the search box and the list below it. */
function walk(from: EventTarget | null, step: number): boolean {
  const stops = [...document.querySelectorAll<HTMLElement>("nav [type=search], .sessions a")];
  const at = stops.findIndex((stop) => stop === from);
  if (at >= 0) stops[at + step]?.focus();
  return at >= 0;
}

function turnPage(from: EventTarget | null, step: number): boolean {
  const [scroller, isInMessage] = [find(".scroller"), from === find(".composer textarea")];
  if (isInMessage) scroller?.scrollBy(0, step * 0.9 * scroller.clientHeight);
  return isInMessage;
}

/** Acts on a key, and tells whether it was one of ours. */
function act({ key, ctrlKey, metaKey, target }: KeyboardEvent): boolean {
  if (key === "ArrowDown" || key === "ArrowUp") return walk(target, key === "ArrowUp" ? -1 : 1);
  if (key === "PageDown" || key === "PageUp") return turnPage(target, key === "PageUp" ? -1 : 1);
  if (key === "Escape" && !find("dialog[open]")) find(".composer textarea")?.focus();
  if (key !== "k" || !(ctrlKey || metaKey)) return false;
  document.querySelector<HTMLInputElement>("nav [type=search]")?.select();
  return true;
}

export function listenToKeys(): () => void {
  const onKey = (event: KeyboardEvent) => {
    if (act(event)) event.preventDefault();
  };
  addEventListener("keydown", onKey);
  return () => removeEventListener("keydown", onKey);
}
