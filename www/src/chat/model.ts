export interface Message {
  role: "user" | "assistant";
  content: string;
}

export interface Model {
  name: string;
  /** The pieces of an answer, or of what is left of it after `start`. */
  answer(history: Message[], start: string, signal: AbortSignal): AsyncIterable<string>;
}
