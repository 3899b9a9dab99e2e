// Timing contenders in turn, and sending the results to whoever serves the page.

/** A row gets more rounds, up to the most, for as long as it has taken less than this. */
const [LEAST_ROUNDS, MOST_ROUNDS, ROW_MS] = [5, 21, 25_000];

export const settings = await (await fetch("/settings")).json();

export const isWanted = (row) =>
  settings.rows.length === 0 || settings.rows.some((part) => row.includes(part));

export const report = (result) =>
  fetch("/result", { method: "POST", body: JSON.stringify(result) });

export const pause = (millis) => new Promise((resolve) => setTimeout(resolve, millis));

export async function timed(work) {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

/** The mean of some runs, for work that is too short to time once. */
export async function mean(work) {
  const runs = 30;
  const total = await timed(async () => {
    for (let run = 0; run < runs; run++) await work();
  });
  return total / runs;
}

/**
 * Each contender sets a round up, and gives the time of its measured part. The first round warms
 * up, and each starts with another contender.
 */
export async function compare(workload, row, count, contenders) {
  if (!isWanted(row)) return;
  const order = Object.entries(contenders).filter(([name]) => !settings.without.includes(name));
  const times = Object.fromEntries(order.map(([name]) => [name, []]));
  const deadline = performance.now() + ROW_MS;
  const isDue = (round) =>
    round <= LEAST_ROUNDS || (round <= MOST_ROUNDS && performance.now() < deadline);
  for (let round = 0; isDue(round); round++) {
    for (const [name, run] of order) {
      // Lets the browser finish what the last one left, such as collecting its garbage.
      await pause(100);
      const millis = await run();
      if (round > 0) times[name].push(millis);
    }
    order.push(order.shift());
  }
  await report({ workload, row, count, times });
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

export function check(actual, expected) {
  if (actual !== expected) throw new Error(`got ${actual} items instead of ${expected}`);
}
