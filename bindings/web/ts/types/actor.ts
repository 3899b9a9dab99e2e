import type { Fact } from "./model.js";

/** What one agent knows of its actors: the people or programs that it deals with. */
export interface Agent {
  /** One actor of this agent. Its name may be any text. */
  actor(name: string): Actor;
  /** Reads the facts of all of its actors, highest priority first. */
  facts<F = Fact>(options?: FactOptions): Promise<F[]>;
  /** Lists the actors that it has a relationship with, in order of name. */
  relationships(): Promise<string[]>;
}

/** One actor of an agent: its facts, its relationship, and the sessions that it owns. */
export interface Actor {
  /** Reads its facts, highest `salience` times `confidence` first. A missing score counts as 1. */
  facts<F = Fact>(options?: FactOptions): Promise<F[]>;
  /**
   * Adds facts, all or none. A fact replaces the one with its `id`, but keeps that one's
   * `extracted_at`. Its `actor_id` becomes this actor's name.
   */
  mergeFacts(
    facts: readonly (Pick<Fact, "id"> | (Record<string, unknown> & Pick<Fact, "id">))[],
  ): Promise<void>;
  /** Removes a fact, and tells whether there was one. */
  deleteFact(id: string): Promise<boolean>;
  /** Reads the relationship as it was saved, or `null`. */
  relationship<T = unknown>(): Promise<T | null>;
  /** Creates or replaces the relationship, which is any JSON value. */
  setRelationship(value: unknown): Promise<void>;
  /** Removes the relationship, and tells whether there was one. */
  deleteRelationship(): Promise<boolean>;
  /**
   * Removes its facts, its relationship and the sessions that it owns, in one step. Sessions that
   * only list it among their other actors stay. So do those of another agent, and those that name
   * none belong to the agent `""`.
   */
  erase(): Promise<Erased>;
}

/** Which facts to read. */
export interface FactOptions {
  /** Only those with this `category`. */
  category?: string | undefined;
  /** Only those with at least this `confidence`. */
  minConfidence?: number | undefined;
  /** Only those with at least this `salience`. */
  minSalience?: number | undefined;
  /** At most this many. */
  limit?: number | undefined;
}

/** The result of erasing an actor. */
export interface Erased {
  /** The IDs of the sessions that were removed. */
  sessions: string[];
  /** Sessions whose info is damaged. Their owner is unknown, so they stay. */
  unreadable: string[];
  /** In a folder: other programs' files that are named after something erased, if any. They stay. */
  copies?: string[];
}
