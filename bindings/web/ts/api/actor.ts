// The handles on an agent and its actors.

import type { Actor, Agent, FactOptions } from "../types/actor.js";
import { copyOf, eventTexts, stringify } from "../values/checks.js";
import { type Connection, deferred } from "./connection.js";

export function agentOf({ root, queue, tools }: Connection, agent: string): Agent {
  root.call("checkName", { name: agent });
  // The agent's lane in the write queue can't be a session's, since no session ID holds a colon.
  const lane = `agent:${agent}`;
  const read = deferred((work) => queue.settled(lane).then(work), tools);
  const write = deferred((work) => queue.enqueue(lane, work), tools);
  // An erasure may remove any session, so it keeps its place among the writes to all of them.
  const writeToAll = deferred((work) => queue.enqueueForAll(work), tools);
  const facts = async (actor?: string, options?: FactOptions) =>
    read("facts", { agent, actor, options: copyOf(options) });

  function actor(name: string): Actor {
    root.call("checkName", { name });
    const of = { agent, actor: name };
    return {
      facts: (options) => facts(name, options),
      async mergeFacts(added) {
        await write("mergeFacts", { of, facts: eventTexts(added, false) });
      },
      deleteFact: (id) => write("deleteFact", { of, id }),
      relationship: () => read("relationship", { of }),
      async setRelationship(relationship) {
        await write("setRelationship", { of, value: stringify(relationship) });
      },
      deleteRelationship: () => write("deleteRelationship", { of }),
      erase: () => writeToAll("erase", { of }),
    };
  }

  return {
    actor,
    facts: (options) => facts(undefined, options),
    relationships: () => read("relationships", { agent }),
  };
}
