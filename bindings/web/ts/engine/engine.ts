// Calling an engine: whatever runs the operations that `bindings/protocol` declares.

import { type ErrorCode, LogkeelError } from "../types/error.js";
import type {
  BaseOperations,
  Held,
  SyncOperations,
  ToolOperations,
  WireError,
} from "./protocol.js";

/** A wasm module is one, and so is the Node addon. Nothing above this folder knows what kind it has. */
export interface Engine {
  /**
   * Gives JSON text, bytes, an opaque handle or `undefined`, or a promise of one of those. In place of JSON
   * text, it may give an array of the one value. It throws, or rejects with, the JSON text of an error.
   */
  call(name: string, target: never, request: unknown, isRaw: boolean): unknown;
}

type Operations = BaseOperations & ToolOperations & SyncOperations;
export type Base = keyof BaseOperations;
export type Tools = Base | keyof ToolOperations;
export type All = keyof Operations;

/** Those of `Names` whose target is a `Kind`. */
type NamesFor<Kind, Names extends All> = {
  [Name in Names]: Operations[Name]["target"] extends Kind ? Name : never;
}[Names];
export type Request<Name extends All> = Operations[Name]["request"];
/** A reply, with a `Ref` for each handle. */
type Decoded<Reply, Names extends All> =
  Reply extends Promise<infer Later>
    ? Promise<Decoded<Later, Names>>
    : Reply extends Held<infer Kind, infer Item>
      ? Ref<Kind, Names, Item>
      : Reply;
/** Makes a field that the protocol lacks an error, even if the request is not an object literal. */
type Only<Given, Wanted> = Given & Record<Exclude<keyof Given, keyof Wanted>, never>;

/** Like a `Ref`'s `call`, for a call that is made later. */
export type Call<Kind, Names extends All> = <
  Name extends NamesFor<Kind, Names>,
  Given extends Request<Name>,
>(
  name: Name,
  request?: Only<Given, Request<Name>>,
) => Promise<Awaited<Decoded<Operations[Name]["reply"], Names>>>;

/** A value in an engine, such as a session. `Names` are the operations that its engine has. */
export class Ref<Kind, Names extends All = Base, Item = never> implements Held<Kind, Item> {
  declare readonly held: [Kind, Item];

  /** With `isRaw`, events, chunks and documents come as JSON text, also through the `Ref`s that this one gives. */
  constructor(
    readonly engine: Engine,
    readonly handle: unknown,
    readonly isRaw = false,
  ) {}

  call<Name extends NamesFor<Kind, Names>, Given extends Request<Name>>(
    name: Name,
    request?: Only<Given, Request<Name>>,
  ): Decoded<Operations[Name]["reply"], Names> {
    try {
      const reply = this.engine.call(name, this.handle as never, request, this.isRaw);
      return this.#decode(reply) as never;
    } catch (thrown) {
      return rethrow(thrown);
    }
  }

  withRaw(isRaw: boolean): Ref<Kind, Names, Item> {
    return new Ref(this.engine, this.handle, isRaw);
  }

  #decode = (reply: unknown): unknown => {
    if (reply instanceof Promise) return reply.then(this.#decode, rethrow);
    if (typeof reply === "string") return JSON.parse(reply);
    if (Array.isArray(reply)) return reply[0];
    if (reply === undefined || ArrayBuffer.isView(reply)) return reply;
    return new Ref(this.engine, reply, this.isRaw);
  };
}

export function errorOf({ code, message, session, ...details }: WireError): LogkeelError {
  return new LogkeelError(code as ErrorCode, message, { session: session ?? undefined, details });
}

export function rethrow(thrown: unknown): never {
  throw typeof thrown === "string" ? errorOf(JSON.parse(thrown) as WireError) : thrown;
}
