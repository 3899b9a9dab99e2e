// Timing contenders in turn, in a page or in Node.

/** A row gets more rounds, up to the most, for as long as it has taken less than this. */
const [LEAST_ROUNDS, MOST_ROUNDS, ROW_MS] = [5, 21, 25_000];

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
export async function timesOf(contenders) {
  const order = [...contenders];
  const times = Object.fromEntries(order.map(([name]) => [name, []]));
  const deadline = performance.now() + ROW_MS;
  const isDue = (round) =>
    round <= LEAST_ROUNDS || (round <= MOST_ROUNDS && performance.now() < deadline);
  for (let round = 0; isDue(round); round++) {
    for (const [name, run] of order) {
      // Lets the host finish what the last one left, such as collecting its garbage.
      await pause(100);
      const millis = await run();
      if (round > 0) times[name].push(millis);
    }
    order.push(order.shift());
  }
  return times;
}

export function check(actual, expected) {
  if (actual !== expected) throw new Error(`got ${actual} items instead of ${expected}`);
}
