// The SDK's items as the text of records.

import type { AgentInputItem } from "@openai/agents-core";
import type { LogRecord, Session } from "logkeel";
import { parseWithBytes, stringifyWithBytes } from "../shared/bytes.js";

export type RawSession = Session<string, string>;

export const itemOf = ({ event }: LogRecord<string>) => parseWithBytes(event) as AgentInputItem;

export function additionOf(items: readonly AgentInputItem[]): { events: string[]; turn: boolean } {
  const [first] = items;
  const turn = first !== undefined && "role" in first && first.role === "user";
  return { events: items.map(stringifyWithBytes), turn };
}
