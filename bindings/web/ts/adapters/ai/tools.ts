// Tool calls, which the page may take further than the log has them, or nobody may finish.

import { isToolUIPart, type UIMessage } from "ai";

type Part = UIMessage["parts"][number];
type Call = Extract<Part, { toolCallId: string }>;

const NO_RESULT = "This call was interrupted, and its result is unknown.";

const STAGES = [
  "input-streaming",
  "input-available",
  "approval-requested",
  "approval-responded",
  "abandoned",
  "done",
];

function stageOf({ state, errorText }: Call): number {
  if (errorText === NO_RESULT) return STAGES.indexOf("abandoned");
  return STAGES.indexOf(state.startsWith("output-") ? "done" : state);
}

/** The stored message, with the results and approvals that the page's copy has gained. */
export function withProgress(stored: UIMessage, copy: UIMessage): UIMessage {
  const calls = copy.parts.filter(isToolUIPart);
  return withCalls(stored, (call) => {
    const later = calls.findLast(({ toolCallId }) => toolCallId === call.toolCallId);
    return later && stageOf(later) > stageOf(call) ? later : call;
  });
}

/** Gives an error to each call in one of these states. A model refuses a call that has no result. */
export function abandon(message: UIMessage, states: readonly Call["state"][]): UIMessage {
  return withCalls(message, (call) => {
    if (!states.includes(call.state)) return call;
    const result =
      call.approval?.approved === false
        ? { state: "output-denied" }
        : { state: "output-error", errorText: NO_RESULT };
    return { ...call, input: call.input ?? {}, ...result } as Call;
  });
}

/** It is the same object if nothing changed, which spares a view its rendering. */
function withCalls(message: UIMessage, change: (call: Call) => Call): UIMessage {
  const parts = message.parts.map((part) => (isToolUIPart(part) ? change(part) : part));
  return parts.every((part, at) => part === message.parts[at]) ? message : { ...message, parts };
}
