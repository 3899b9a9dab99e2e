import type { Reading } from "./item.js";

/**
 * Finds what is off the live branch of a log that is a tree. It takes the records from the last one
 * backward, so the end of a long log needs only the end.
 */
export class Branch {
  readonly abandoned = new Set<number>();
  /** The parent that it is looking for: `null` above a root, and `undefined` if any record will do. */
  #wanted: string | null | undefined;
  /** Those passed in that search. They stay live if it finds nothing, since the parent may just be lost. */
  #passed: number[] = [];

  /** Whether every record so far has its verdict. */
  get isSettled(): boolean {
    return this.#passed.length === 0;
  }

  takeEarlier(seq: number, { link, items }: Reading): void {
    if (!link) return;
    if (this.#wanted === null) {
      this.abandoned.add(seq);
    } else if (this.#wanted !== undefined && this.#wanted !== link.id) {
      this.#passed.push(seq);
    } else {
      for (const passed of this.#passed.splice(0)) this.abandoned.add(passed);
      // The results of calls that ran side by side each point at their own call, and are all live.
      this.#wanted = items[0]?.kind === "result" ? undefined : link.parent;
    }
  }
}
