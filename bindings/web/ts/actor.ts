import { answer, eventTexts, name, number, stringify, text } from "./boundary.js";
import type { WriteQueue } from "./queue.js";
import type { Actor, Agent, Erased, FactOptions } from "./types/actor.js";
import type { CoreActor, CoreAgent } from "./wasm/core.js";

export class AgentHandle implements Agent {
  readonly #core: CoreAgent;
  readonly #queue: WriteQueue;
  /** Its line in the queue. No session's ID holds a colon. */
  readonly #line: string;

  constructor(name: string, core: CoreAgent, queue: WriteQueue) {
    this.#core = core;
    this.#queue = queue;
    this.#line = `agent:${name}`;
  }

  actor(name: string): Actor {
    const core = this.#core.actor(text(name, "an actor's name", "InvalidArgument"));
    return {
      facts: (options) => this.#facts(name, options),
      mergeFacts: async (facts) => {
        const texts = eventTexts(facts, false);
        await this.#write(() => core.mergeFacts(texts));
      },
      deleteFact: (id) =>
        this.#write(() => core.deleteFact(text(id, "a fact's id", "InvalidArgument"))),
      relationship: () => this.#read(() => core.relationship()),
      setRelationship: async (value) => {
        const json = stringify(value);
        await this.#write(() => core.setRelationship(json));
      },
      deleteRelationship: () => this.#write(() => core.deleteRelationship()),
      erase: () => this.#erase(core),
    };
  }

  facts<F>(options?: FactOptions): Promise<F[]> {
    return this.#facts(undefined, options);
  }

  relationships(): Promise<string[]> {
    return this.#read(() => this.#core.relationships());
  }

  #facts<F>(
    actor: string | undefined,
    { category, minConfidence, minSalience, limit }: FactOptions = {},
  ): Promise<F[]> {
    return this.#read(() =>
      this.#core.facts(
        actor,
        name(category, "category"),
        number(minConfidence, "minConfidence"),
        number(minSalience, "minSalience"),
        number(limit, "limit"),
      ),
    );
  }

  /** It may remove any session, so it keeps its place among the writes to all of them. */
  #erase(actor: CoreActor): Promise<Erased> {
    return answer(() => this.#queue.enqueueForAll(() => actor.erase()));
  }

  async #read<T>(work: () => Promise<string>): Promise<T> {
    await this.#queue.settled(this.#line);
    return answer(work);
  }

  #write<T>(work: () => Promise<string>): Promise<T> {
    return answer(() => this.#queue.enqueue(this.#line, work));
  }
}
