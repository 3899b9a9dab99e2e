// Each program's lines. They keep adding kinds, so in a known program an unknown one is bookkeeping.

import { contentOf, image, result } from "./content.js";
import {
  call,
  type Fields,
  fields,
  type Item,
  type Link,
  list,
  note,
  type Reading,
  type Role,
  string,
  text,
  thinking,
} from "./item.js";

/** What Codex sends in the user's role, though the user didn't write it. */
const INJECTIONS = ["<environment_context", "<user_instructions", "<turn_aborted", "# AGENTS.md"];
const BOOKKEEPING = new Set([
  ...["session", "session_info", "thinking_level_change", "label", "custom"],
  ...[
    "summary",
    "custom-title",
    "ai-title",
    "last-prompt",
    "agent-name",
    "file-history-snapshot",
    "queue-operation",
  ],
  ...["tool_update", "usage_delta", "status"],
]);

export function read(event: unknown): Reading {
  const line = fields(event);
  const time = Date.parse(string(line.timestamp) ?? "");
  return {
    items: itemsOf(line) ?? [{ kind: "other", value: event }],
    link: linkOf(line),
    title: string(
      line.customTitle,
      line.aiTitle,
      line.leafUuid && line.summary,
      line.type === "session_info" && line.name,
    ),
    model: string(line.model, fields(line.message).model),
    time: Number.isNaN(time) ? undefined : time,
  };
}

function linkOf(line: Fields): Link | undefined {
  const isClaude = line.parentUuid !== undefined && line.isSidechain !== true;
  const id = string(
    isClaude && line.uuid,
    line.parentId !== undefined && line.timestamp !== undefined && line.id,
  );
  return id === undefined
    ? undefined
    : { id, parent: string(line.parentUuid, line.logicalParentUuid, line.parentId) ?? null };
}

function itemsOf(line: Fields): Item[] | undefined {
  const type = string(line.type) ?? "";
  if (line.schema_version !== undefined && line.event !== undefined)
    return vtcode(fields(line.event));
  if (line.payload !== undefined && line.timestamp !== undefined)
    return type === "compacted"
      ? note("Compacted")
      : (type === "response_item" && responseItem(fields(line.payload))) || [];
  if (line.sessionId !== undefined && line.uuid !== undefined) return claude(line);
  if (BOOKKEEPING.has(type)) return [];
  return message(fields(line.message)) ?? responseItem(line) ?? step(type, line);
}

function claude(line: Fields): Item[] {
  if (line.subtype === "compact_boundary") return note("Compacted");
  const { content } = fields(line.message);
  if (line.isMeta === true || line.isCompactSummary === true) return contentOf("system", content);
  return message(fields(line.message)) ?? contentOf("system", content);
}

const ROLES = new Map<string, Role>([
  ["user", "user"],
  ["assistant", "assistant"],
]);

function message(said: Fields): Item[] | undefined {
  const name = string(said.role)?.toLowerCase();
  if (name === undefined) return undefined;
  const content = said.content ?? said.parts ?? said.blocks ?? said.text;
  const callId = said.toolCallId ?? said.tool_call_id;
  if (callId !== undefined) return result(callId, content, said.isError);
  if (name === "bashexecution")
    return [...call("", "bash", said.command), ...result("", said.output, false)];

  const first = string(content, fields(list(content)[0]).text) ?? "";
  const role =
    (!INJECTIONS.some((start) => first.startsWith(start)) && ROLES.get(name)) || "system";
  const calls = list(said.tool_calls)
    .map(fields)
    .flatMap(({ id, function: called }) => call(id, fields(called).name, fields(called).arguments));
  const isCut = said.stopReason === "aborted" || fields(said.metadata).interrupted === true;
  const ending =
    said.stopReason === "error"
      ? note("Error", said.errorMessage)
      : isCut
        ? note("Interrupted")
        : [];
  return [...contentOf(role, content), ...calls, ...ending];
}

/** An item of OpenAI's Responses, as Codex and the Agents SDK store them. */
function responseItem(item: Fields): Item[] | undefined {
  const id = item.call_id ?? item.callId;
  switch (item.type) {
    case "reasoning":
      return list(item.summary ?? item.content).flatMap((part) => thinking(fields(part).text));
    case "function_call":
    case "custom_tool_call":
    case "local_shell_call":
      return call(id, item.name ?? "shell", item.arguments ?? item.input ?? item.action);
    case "function_call_output":
    case "function_call_result":
    case "custom_tool_call_output":
      return result(id, item.output, false);
    default:
      return message(item);
  }
}

function vtcode(event: Fields): Item[] {
  if (event.type === "turn.started") return text("user", fields(event.context).goal);
  if (event.type !== "item.completed")
    return event.message === undefined ? [] : note("Error", event.message);
  const item = fields(event.item);
  switch (item.type) {
    case "agent_message":
    case "plan":
      return text("assistant", item.text);
    case "reasoning":
      return thinking(item.text);
    case "tool_invocation":
      return call(item.id, item.tool_name, item.arguments);
    case "tool_output":
      return result(item.call_id, item.output, item.status === "failed");
    case "command_execution":
      return [
        ...call(item.id, "shell", item.command),
        ...result(item.id, item.aggregated_output, item.status === "failed"),
      ];
    default:
      return [{ kind: "other", value: item }];
  }
}

/** logkeel's own transcript events, and pi's entries that are not messages. */
function step(type: string, event: Fields): Item[] | undefined {
  switch (type) {
    case "user_message":
      return typeof event.text === "string" ? text("user", event.text) : undefined;
    case "assistant_text":
      if (typeof event.delta !== "string")
        return typeof event.text === "string" ? text("assistant", event.text) : undefined;
      return [
        { kind: "text", role: "assistant", text: event.delta, isPiece: true },
        ...(event.interrupted === true ? note("Interrupted") : []),
      ];
    case "tool_start":
      return call(event.id, event.tool, event.input);
    case "tool_end":
      return result(event.id, event.output, false);
    case "image":
      return image(event);
    case "question":
      return text("assistant", event.prompt);
    case "answered":
      return text("user", event.answer);
    case "error":
      return note("Error", event.message);
    case "model_change":
      return note("Model", event.modelId);
    case "compaction":
    case "branch_summary":
      return [
        ...note(type === "compaction" ? "Compacted" : "Branched"),
        ...text("system", event.summary),
      ];
    case "custom_message":
      return contentOf("system", event.content);
    default:
      return undefined;
  }
}
