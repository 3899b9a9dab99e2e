// Tool calls, which the page may take further than the log has them, or nobody may finish.

import { isToolUIPart, type UIMessage } from "ai";

type Part = UIMessage["parts"][number];
export type Call = Extract<Part, { toolCallId: string }>;

const NO_RESULT = "This call was interrupted, and its result is unknown.";
const IGNORED = "The user sent a new message instead of approving this call.";

const STAGES = [
  "input-streaming",
  "input-available",
  "approval-requested",
  "approval-responded",
  "abandoned",
  "done",
];

export const isAbandoned = ({ errorText }: Call) => errorText === NO_RESULT;

function stageOf(call: Call): number {
  if (isAbandoned(call)) return STAGES.indexOf("abandoned");
  const isDone = ["output-available", "output-error", "output-denied"].includes(call.state);
  return STAGES.indexOf(isDone ? "done" : call.state);
}

/** Whether a page may yet give one of its calls a result or an approval. */
export function isWaiting({ parts }: UIMessage): boolean {
  return parts
    .filter(isToolUIPart)
    .some(({ state }) => state === "input-available" || state === "approval-requested");
}

/** The stored message, with the results and approvals that the page's copy has gained. */
export function withProgress(stored: UIMessage, copy: UIMessage): UIMessage {
  const calls = copy.parts.filter(isToolUIPart);
  return withCalls(stored, (call) => {
    const later = calls.findLast(({ toolCallId }) => toolCallId === call.toolCallId);
    return later && stageOf(later) > stageOf(call) ? withOutcome(call, later) : call;
  });
}

/** A page can decide a call, but can't change which tool it runs, or on what input. */
function withOutcome(call: Call, { state, output, errorText, approval }: Call): Call {
  const { approval: asked, ...rest } = call;
  // The copy may come from a request, and a value of the wrong type would make the model refuse the chat.
  const reason = typeof approval?.reason === "string" ? approval.reason : undefined;
  const approved = approval?.approved;
  const decided =
    asked && typeof approved === "boolean" ? { ...asked, approved, reason } : undefined;
  const granted = decided?.approved ? { approval: decided } : {};
  if (state === "output-available")
    return { ...rest, ...granted, state, output, errorText: undefined } as Call;
  if (state === "output-error" && typeof errorText === "string")
    return { ...rest, ...granted, state, errorText } as Call;
  const isDecision = state === "approval-responded" || (state === "output-denied" && !approved);
  return decided && isDecision ? ({ ...call, approval: decided, state } as Call) : call;
}

/** Ends each call that a new question has passed by. One that was waiting for its approval is denied. */
export function closeCalls(message: UIMessage): UIMessage {
  const denied = withCalls(message, (call) =>
    call.state === "approval-requested"
      ? {
          ...call,
          state: "output-denied",
          approval: { ...call.approval, approved: false, reason: IGNORED },
        }
      : call,
  );
  return abandon(denied);
}

/** Gives an error to each call that was under way. A model refuses a call that has no result. */
export function abandon(message: UIMessage): UIMessage {
  const states = ["input-streaming", "input-available", "approval-responded"];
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
