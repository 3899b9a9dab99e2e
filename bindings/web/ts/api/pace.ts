// Long jobs give way to the page. Waiting for IndexedDB does that by itself, but a store in memory,
// or a file that has been read already, would otherwise never let it paint.

const SLICE_MS = 10;

let due: number | undefined;

/** Resolves at once, unless work has gone on for a while with no task in between. */
export async function giveWay(): Promise<void> {
  if (due === undefined) {
    due = performance.now() + SLICE_MS;
    void nextTask().then(() => (due = undefined));
  } else if (performance.now() > due) {
    await nextTask();
  }
}

/** A timer would be slowed down in a background tab. */
function nextTask(): Promise<void> {
  const { port1, port2 } = new MessageChannel();
  return new Promise((resolve) => {
    port1.onmessage = () => {
      port1.close();
      resolve();
    };
    port2.postMessage(0);
  });
}
