// What all handles on one store share.

import type { All, Ref } from "../engine/engine.js";
import { WriteQueue } from "./queue.js";

export class Connection {
  readonly queue = new WriteQueue();
  readonly #openTools: () => Promise<Ref<"Store", All>>;
  #opening: Promise<Ref<"Store", All>> | undefined;
  #tools: Ref<"Store", All> | undefined;

  /**
   * `openTools` gives the same store in an engine that has every operation. That may be `store` itself, or a
   * second connection to the same database.
   */
  constructor(
    readonly store: Ref<"Store">,
    openTools: () => Promise<Ref<"Store", All>>,
  ) {
    this.#openTools = openTools;
  }

  /** It opens the tools on first use, and again after a failure. */
  tools(): Promise<Ref<"Store", All>> {
    return (this.#opening ??= this.#openTools().then(
      (tools) => (this.#tools = tools),
      (error: unknown) => {
        this.#opening = undefined;
        throw error;
      },
    ));
  }

  async close(): Promise<void> {
    try {
      await this.queue.close();
    } finally {
      this.store.call("close");
      this.#tools?.call("close");
    }
  }
}

/** What a session's handle and its draft's writer both work with. */
export interface SessionContext {
  readonly id: string;
  readonly core: Ref<"Session">;
  readonly connection: Connection;
}
