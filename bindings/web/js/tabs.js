// What tabs and workers share beside IndexedDB: locks that die with their holder, and hints.

const TICK_MS = 1000;
/** Announcements are at least this far apart, since sending each one slows a run of small commits. */
const QUIET_MS = 10;

/**
 * Releases that have been asked for and not yet happened. Waiting for them means that a lock which
 * this page has let go is never found held by it.
 * @type {Set<Promise<unknown>>}
 */
const releasing = new Set();

/** Web Locks exist only in a secure context. */
export function hasLocks() {
  return "navigator" in globalThis && "locks" in navigator;
}

/**
 * Takes a Web Lock if it is free. It can be released at any time, even before it is had.
 * @param {string} name
 * @returns {{ taken: Promise<boolean>, lock: { release: () => void } }}
 */
export function takeLock(name) {
  /** @type {(value?: unknown) => void} */
  let letGo;
  const released = new Promise((resolve) => (letGo = resolve));
  /** @type {Promise<unknown>} */
  let ended;
  /** @type {Promise<boolean>} */
  const taken = new Promise((resolve, reject) => {
    /** @param {Lock | null} lock */
    const hold = (lock) => {
      resolve(lock !== null);
      return lock && released;
    };
    const request = () => navigator.locks.request(name, { ifAvailable: true }, hold);
    ended = Promise.all(releasing).then(request).catch(reject);
  });
  const release = () => {
    letGo();
    releasing.add(ended);
    void ended.then(() => releasing.delete(ended));
  };
  return { taken, lock: { release } };
}

/** @param {string} name */
export async function isLocked(name) {
  await Promise.all(releasing);
  const { held = [] } = await navigator.locks.query();
  return held.some((lock) => lock.name === name);
}

/** Tells every listener of a store, in this page too, which keys were written. */
export class Announcer {
  #name;
  /** @type {BroadcastChannel | undefined} */
  #channel;
  /** @type {Set<string>} */
  #waiting = new Set();
  #quietUntil = 0;

  /** @param {string} name */
  constructor(name) {
    this.#name = name;
  }

  /** @param {string} keys One on each line. */
  announce(keys) {
    const [left, hasTimer] = [this.#quietUntil - performance.now(), this.#waiting.size > 0];
    this.#waiting.add(keys);
    // Not left to the timer alone, which is slow in a background tab.
    if (left <= 0) this.#post();
    else if (!hasTimer) setTimeout(this.#post, left);
  }

  #post = () => {
    if (this.#waiting.size === 0) return;
    this.#channel ??= new BroadcastChannel(this.#name);
    this.#channel.postMessage([...this.#waiting].join("\n"));
    this.#waiting.clear();
    this.#quietUntil = performance.now() + QUIET_MS;
  };

  /** The next announcement opens the channel again. */
  close() {
    this.#post();
    this.#channel?.close();
    this.#channel = undefined;
  }
}

/**
 * Calls back with what is announced, with `false` each second, and with `true` when announcements may
 * have been lost: a page that is frozen, or kept for going back to, doesn't get them.
 * @param {string} name
 * @param {(news: string | boolean) => void} tell
 * @returns {{ release: () => void }}
 */
export function listen(name, tell) {
  const channel = new BroadcastChannel(name);
  channel.onmessage = ({ data }) => {
    tell(typeof data === "string" ? data : true);
  };
  let lastTick = Date.now();
  const timer = setInterval(() => {
    const hasSlept = Date.now() - lastTick > 5 * TICK_MS;
    lastTick = Date.now();
    tell(hasSlept);
  }, TICK_MS);
  const wake = () => {
    tell(true);
  };
  addEventListener("pageshow", wake);
  return {
    release() {
      removeEventListener("pageshow", wake);
      clearInterval(timer);
      channel.onmessage = null;
      channel.close();
    },
  };
}
