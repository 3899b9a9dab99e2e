import { answer, eventTexts, name, noOthers, number, record, stringify, text } from "./boundary.js";
import { call, type Held } from "./core.js";
import { withPart } from "./load.js";
import type { WriteQueue } from "./queue.js";
import type { Actor, Agent, FactOptions } from "./types/actor.js";

export class AgentHandle implements Agent {
  readonly #agent: [Held<"store">, string];
  readonly #queue: WriteQueue;
  /** Its line in the queue. No session's ID holds a colon. */
  readonly #line: string;

  constructor(store: Held<"store">, name: string, queue: WriteQueue) {
    this.#agent = [store, name];
    this.#queue = queue;
    this.#line = `agent:${name}`;
  }

  actor(name: string): Actor {
    const actor = [...this.#agent, text(name, "an actor's name", "InvalidArgument")] as const;
    return {
      facts: (options) => this.#facts(name, options),
      mergeFacts: async (facts) => {
        const texts = eventTexts(facts, false);
        await this.#write(() => call("mergeFacts", ...actor, texts));
      },
      deleteFact: (id) =>
        this.#write(() => call("deleteFact", ...actor, text(id, "a fact's id", "InvalidArgument"))),
      relationship: () => this.#read(() => call("relationship", ...actor)),
      setRelationship: async (value) => {
        const json = stringify(value);
        await this.#write(() => call("setRelationship", ...actor, json));
      },
      deleteRelationship: () => this.#write(() => call("deleteRelationship", ...actor)),
      // It may remove any session, so it keeps its place among the writes to all of them.
      erase: () =>
        answer(() =>
          this.#queue.enqueueForAll(() => withPart("tools", () => call("erase", ...actor))),
        ),
    };
  }

  facts<F>(options?: FactOptions): Promise<F[]> {
    return this.#facts(undefined, options);
  }

  relationships(): Promise<string[]> {
    return this.#read(() => call("relationships", ...this.#agent));
  }

  async #facts<F>(actor: string | undefined, options?: FactOptions): Promise<F[]> {
    const { category, minConfidence, minSalience, limit, ...others } = record(options);
    noOthers(others);
    return this.#read(() =>
      call(
        "facts",
        ...this.#agent,
        actor,
        name(category, "category"),
        number(minConfidence, "minConfidence"),
        number(minSalience, "minSalience"),
        number(limit, "limit"),
      ),
    );
  }

  async #read<T>(work: () => Promise<string>): Promise<T> {
    await this.#queue.settled(this.#line);
    return answer(() => withPart("tools", work));
  }

  #write<T>(work: () => Promise<string>): Promise<T> {
    return answer(() => this.#queue.enqueue(this.#line, () => withPart("tools", work)));
  }
}
