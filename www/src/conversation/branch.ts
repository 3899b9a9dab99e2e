import type { Link, Reading } from "./item.js";

interface Node extends Link {
  seq: number;
  isResult: boolean;
}

/**
 * Finds what is off the live branch of a log that is a tree. It takes the records from the last one
 * backward, so the end of a long log needs only the end.
 */
export class Branch {
  readonly abandoned = new Set<number>();
  /** The parent that it is looking for: `null` above a root, and `undefined` if any record will do. */
  #wanted: string | null | undefined;
  /** Those passed in that search. */
  #passed: Node[] = [];

  /** Whether every record so far has its verdict. */
  get isSettled(): boolean {
    return this.#passed.length === 0;
  }

  takeEarlier(seq: number, { link, items }: Reading): void {
    if (link) this.#take({ ...link, seq, isResult: items[0]?.kind === "result" });
  }

  /** Says that there is nothing earlier. A parent that has not come is lost, and hides nothing. */
  reachStart(): void {
    const passed = this.#passed.splice(0);
    const ids = new Set(passed.map(({ id }) => id));
    for (const node of passed) {
      if (typeof this.#wanted === "string" && !ids.has(this.#wanted)) this.#wanted = undefined;
      this.#take(node);
    }
  }

  #take(node: Node): void {
    if (this.#wanted === null) {
      this.abandoned.add(node.seq);
    } else if (this.#wanted !== undefined && this.#wanted !== node.id) {
      this.#passed.push(node);
    } else {
      for (const { seq } of this.#passed.splice(0)) this.abandoned.add(seq);
      // The results of calls that ran side by side each point at their own call, and are all live.
      this.#wanted = node.isResult ? undefined : node.parent;
    }
  }
}
