// Measuring in a page, and sending the results to whoever serves it.

import { timesOf } from "./timing.js";

export const settings = await (await fetch("/settings")).json();

export const isWanted = (row) =>
  settings.rows.length === 0 || settings.rows.some((part) => row.includes(part));

export const report = (result) =>
  fetch("/result", { method: "POST", body: JSON.stringify(result) });

export async function compare(workload, row, count, contenders) {
  if (!isWanted(row)) return;
  const chosen = Object.entries(contenders).filter(([name]) => !settings.without.includes(name));
  await report({ workload, row, count, times: await timesOf(chosen) });
}

/** The longest that `work` keeps a message from being handled. */
export async function longestStall(work) {
  const { port1, port2 } = new MessageChannel();
  let [last, longest] = [performance.now(), 0];
  const note = () => {
    const now = performance.now();
    [last, longest] = [now, Math.max(longest, now - last)];
  };
  port1.onmessage = () => {
    note();
    port2.postMessage(0);
  };
  port2.postMessage(0);
  await work();
  note();
  port1.close();
  return longest;
}
