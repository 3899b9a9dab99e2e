// The handles on an agent and its actors.

import type { All, Ref } from "../engine/engine.js";
import type { Actor, Agent, FactOptions } from "../types/actor.js";
import { copyOf, eventTexts, stringify } from "../values/checks.js";
import type { Connection } from "./connection.js";

type Work<T> = (store: Ref<"Store", All>) => Promise<T>;

export class AgentHandle implements Agent {
  readonly #connection: Connection;
  readonly #agent: string;
  /** The agent's line in the write queue. It can't be a session's, since no ID holds a colon. */
  readonly #line: string;

  constructor(connection: Connection, agent: string) {
    connection.store.call("checkName", { name: agent });
    this.#connection = connection;
    this.#agent = agent;
    this.#line = `agent:${agent}`;
  }

  actor(actor: string): Actor {
    this.#connection.store.call("checkName", { name: actor });
    const of = { agent: this.#agent, actor };
    return {
      facts: (options) => this.#facts(actor, options),
      mergeFacts: async (added) => {
        const facts = eventTexts(added, false);
        await this.#write((store) => store.call("mergeFacts", { of, facts }));
      },
      deleteFact: (id) => this.#write((store) => store.call("deleteFact", { of, id })),
      relationship: () => this.#read((store) => store.call("relationship", { of })),
      setRelationship: async (relationship) => {
        const value = stringify(relationship);
        await this.#write((store) => store.call("setRelationship", { of, value }));
      },
      deleteRelationship: () => this.#write((store) => store.call("deleteRelationship", { of })),
      // An erasure may remove any session, so it keeps its place among the writes to all of them.
      erase: () =>
        this.#connection.queue.enqueueForAll(async () =>
          (await this.#connection.tools()).call("erase", { of }),
        ),
    };
  }

  facts<F>(options?: FactOptions): Promise<F[]> {
    return this.#facts(undefined, options);
  }

  relationships(): Promise<string[]> {
    return this.#read((store) => store.call("relationships", { agent: this.#agent }));
  }

  async #facts<F>(actor: string | undefined, given?: FactOptions): Promise<F[]> {
    const options = copyOf(given);
    return this.#read((store) => store.call("facts", { agent: this.#agent, actor, options }));
  }

  async #read<T>(work: Work<T>): Promise<T> {
    await this.#connection.queue.settled(this.#line);
    return work(await this.#connection.tools());
  }

  #write<T>(work: Work<T>): Promise<T> {
    return this.#connection.queue.enqueue(this.#line, async () =>
      work(await this.#connection.tools()),
    );
  }
}
