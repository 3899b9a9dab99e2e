// The operations of the wasm, which `src/npm` implements. Results that are strings are JSON text.

import { translate } from "./error.js";
import { Handle } from "./wasm/core.js";

declare const holds: unique symbol;

/** A handle on a value in the wasm. */
export type Held<Kind extends string> = Handle & { readonly [holds]: Kind };

type Maybe<T> = T | undefined;
type Answer = Promise<string>;
type Store = Held<"store">;
type Session = Held<"session">;
type Draft = Held<"draft">;
type Update = Held<"update">;
type Feed = Held<"feed">;
type Opening = [durability: string, readOnly: boolean, timeout: Maybe<number>];
type Actor = [store: Store, agent: string, actor: string];

export type AppendArgs =
  | [texts: string[]]
  | [texts: string[], expect: Maybe<string>, ts: Maybe<number>, turn: boolean, key: Maybe<string>];

export type ListArgs = [
  limit: Maybe<number>,
  after: Maybe<string>,
  document: Maybe<string>,
  agent: Maybe<string>,
  actor: Maybe<string>,
  team: Maybe<string>,
  tags: string[],
  createdAfter: Maybe<number>,
  createdBefore: Maybe<number>,
];

/** With no `json`, it removes the document. `at` is a cursor or "end". */
export type DocumentArgs = [
  name: string,
  json: Maybe<string>,
  version: Maybe<number>,
  at: Maybe<string>,
];

export type UpdateArgs = [
  expect: Maybe<string>,
  ts: Maybe<number>,
  texts: string[],
  key: Maybe<string>,
  turn: boolean,
  info: Maybe<string>,
  documents: DocumentArgs[],
  detach: string[],
];

interface Base {
  open(none: null, name: string, ...opening: Opening): Promise<Store>;
  close(store: Store): undefined;
  supports(store: Store, capability: string): boolean;
  session(store: Store, id: string): Session;
  sessionIdFromText(none: null, text: string): string;
  list(store: Store, ...list: ListArgs): Answer;
  append(session: Session, appends: AppendArgs[]): Answer;
  read(
    session: Session,
    after: Maybe<string>,
    limit: Maybe<number>,
    salvage: boolean,
    follows: boolean,
    isRaw: boolean,
  ): Feed;
  tail(
    session: Session,
    before: Maybe<string>,
    limit: Maybe<number>,
    bytes: Maybe<number>,
    turns: Maybe<number>,
    salvage: boolean,
    isRaw: boolean,
  ): Answer;
  info(session: Session): Answer;
  delete(session: Session): Answer;
  /** Gives `undefined` at the end, and to a call that is waiting when the feed is freed. */
  next(feed: Feed): Promise<unknown>;
  checkEventSize(none: null, size: number): undefined;
}

interface Editing {
  startDraft(session: Session): Promise<Draft>;
  resumeDraft(session: Session): Promise<Maybe<Draft>>;
  draft(session: Session, isRaw: boolean): Answer;
  followDraft(session: Session, isRaw: boolean): Feed;
  after(draft: Draft): string;
  write(draft: Draft, json: string): undefined;
  flush(draft: Draft): Answer;
  discard(draft: Draft): Answer;
  release(draft: Draft): Answer;
  endDraft(draft: Draft, update: UpdateArgs): Update;
  update(session: Session, update: UpdateArgs): Update;
  replace(session: Session, update: UpdateArgs): Update;
  rewind(session: Session, to: string, update: UpdateArgs): Update;
  commit(update: Update): Answer;
  trim(session: Session, records: Maybe<number>, bytes: Maybe<number>, age: Maybe<number>): Answer;
  followList(store: Store, ...list: ListArgs): Feed;
  document(session: Session, name: string, isRaw: boolean): Answer;
  documents(session: Session, isRaw: boolean): Answer;
}

interface Tools {
  openOther(none: null, backend: string, ...opening: Opening): Promise<Store>;
  fork(session: Session, id: string, at: Maybe<string>, info: string): Promise<Session>;
  search(session: Session, text: string): Feed;
  searchAll(store: Store, text: string, ...list: ListArgs): Feed;
  check(session: Session): Answer;
  checkAll(store: Store): Feed;
  repair(session: Session, dryRun: boolean, accept: number[]): Answer;
  removeExpired(store: Store): Answer;
  /** Each ID that is `chosen` is followed by the cursor to go on from. */
  export(store: Store, secrets: boolean, isChoice: boolean, chosen: string[]): Feed;

  importLines(session: Session, replace: boolean, skipBadLines: boolean): Held<"intake">;
  importArchive(store: Store, replace: boolean, id: Maybe<string>): Held<"intake">;
  upload(session: Session): Held<"intake">;
  /** It uses the handle up. */
  push(intake: Held<"intake">, chunk: Uint8Array): Promise<Held<"intake">>;
  abort(intake: Held<"intake">): Answer;
  finish(imported: Held<"intake">): Answer;

  attach(update: Update, upload: Held<"intake">, mediaType: string | null): Update;
  attachment(session: Session, hash: string): Promise<Maybe<Held<"attachment">>>;
  attachments(session: Session): Answer;
  mediaType(attachment: Held<"attachment">): string;
  stream(attachment: Held<"attachment">): Feed;
  /** It refuses a size that is past the limit. */
  hasher(none: null, size: number): Held<"hasher">;
  hash(hasher: Held<"hasher">, chunk: Uint8Array): undefined;
  hex(hasher: Held<"hasher">): string;

  facts(
    store: Store,
    agent: string,
    actor: Maybe<string>,
    category: Maybe<string>,
    minConfidence: Maybe<number>,
    minSalience: Maybe<number>,
    limit: Maybe<number>,
  ): Answer;
  relationships(store: Store, agent: string): Answer;
  mergeFacts(...args: [...Actor, facts: string[]]): Answer;
  deleteFact(...args: [...Actor, id: string]): Answer;
  relationship(...args: Actor): Answer;
  setRelationship(...args: [...Actor, json: string]): Answer;
  deleteRelationship(...args: Actor): Answer;
  erase(...args: Actor): Answer;

  validateSessionId(none: null, id: string): undefined;
  isArchive(none: null, start: Uint8Array): boolean;
  decodeTail(none: null, tail: Uint8Array, offset: Maybe<number>): string;
  recover(none: null, log: Uint8Array): string;
  seek(none: null, log: Uint8Array, after: string): string;
  encoder(none: null, after: Maybe<string>): Held<"encoder">;
  encoderAtEnd(none: null, log: Uint8Array): Held<"encoder">;
  encode(encoder: Held<"encoder">, texts: string[], ts: number): string;
  encoded(encoder: Held<"encoder">): Uint8Array;
  decoder(none: null): Held<"decoder">;
  decode(decoder: Held<"decoder">, chunk: Uint8Array): string;
  decodeEnd(decoder: Held<"decoder">): string;
}

type Operations = Base & Editing & Tools;

let none: Handle | undefined;

/** Runs an operation of a part that is loaded. */
export function call<Name extends keyof Operations>(
  name: Name,
  ...[target, ...args]: Parameters<Operations[Name]>
): ReturnType<Operations[Name]> {
  try {
    const handle = (target as Handle | null) ?? (none ??= new Handle());
    return handle.call(name, args) as ReturnType<Operations[Name]>;
  } catch (thrown) {
    throw translate(thrown);
  }
}
