export interface Message {
  role: "user" | "assistant";
  content: string;
}

/** Why an answer ended before it was complete. */
export type FinishReason = "length" | "content_filter" | "refusal";

/** One with no members only shows that the model is at work. */
export interface Piece {
  text?: string | undefined;
  finishReason?: FinishReason | undefined;
}

export interface Model {
  name: string;
  /** The pieces of an answer, or of what is left of it after `start`. */
  answer(history: Message[], start: string, signal: AbortSignal): AsyncIterable<Piece>;
}
