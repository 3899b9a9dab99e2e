import type { UIMessage } from "ai";
import { type Cursor, LogkeelError } from "logkeel";
import { canonical } from "../shared/json.js";

/**
 * What this page has of one chat. The SDK sends its whole list of messages each time, and only this
 * tells a change that the user made from a list that is out of date.
 */
export class Sight {
  /** By ID, the stored form that the page was given, or `undefined` if it has some other. */
  readonly #messages = new Map<string, string | undefined>();
  /** Ends this page's own answer, and resolves once that is stored. */
  interrupt: (() => Promise<void>) | undefined;
  /** Resolves when this page's own answer has ended, however it did. */
  answering: Promise<void> | undefined;
  /** The end of the log after this page's last whole answer. */
  written: Cursor | undefined;

  answerUntil(ending: Promise<void>): void {
    const clear = () => {
      if (this.answering === answering) this.answering = undefined;
    };
    const answering = ending.then(clear, clear);
    this.answering = answering;
  }

  has(messages: readonly UIMessage[]): void {
    for (const message of messages) this.#messages.set(message.id, canonical(message));
  }

  hasPartOf({ id }: Pick<UIMessage, "id">): void {
    this.#messages.set(id, undefined);
  }

  /** The history that results from sending `sent`. The message `changed` is meant as it is sent. */
  merge(
    session: string,
    stored: readonly UIMessage[],
    sent: readonly UIMessage[],
    changed: string | undefined,
  ): UIMessage[] {
    const sentIds = new Set(sent.map(({ id }) => id));
    if (stored.some(({ id }) => !sentIds.has(id) && !this.#messages.has(id))) {
      const problem = "it has messages that this page has not loaded; use `messages` or `watch`";
      throw new LogkeelError("Conflict", `session ${session}: ${problem}`, { session });
    }
    const newer = new Map(
      stored
        .filter(
          (message) =>
            message.id !== changed && this.#messages.get(message.id) !== canonical(message),
        )
        .map((message) => [message.id, message]),
    );
    return sent.map((message) => newer.get(message.id) ?? message);
  }
}
