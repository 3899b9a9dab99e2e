// From records to what is shown: pieces of text joined, and each call with its result.

import type { Cursor } from "logkeel";
import type { Item, Reading } from "./item.js";

export interface Row extends Reading {
  seq: number;
  ts: number;
  cursor: Cursor;
  json: string;
  /** What was lost or damaged just before it. */
  damage: string[];
  isAbandoned: boolean;
}

export type Result = Extract<Item, { kind: "result" }>;

export interface Block {
  key: string;
  item: Item | { kind: "damage"; text: string };
  first: Row;
  /** The last record that it shows. */
  last: Row;
  result?: Result;
}

const OTHER_BRANCH: Item = { kind: "note", text: "Another branch is left out here" };

export function blocksOf(rows: readonly Row[]): Block[] {
  const blocks: Block[] = [];
  const calls = new Map<string, Block>();
  for (const row of rows) {
    const damage = row.damage.map((text) => ({ kind: "damage", text }) as const);
    const items = row.isAbandoned ? row.items.slice(0, 1).map(() => OTHER_BRANCH) : row.items;
    for (const [index, item] of [...damage, ...items].entries()) {
      const previous = blocks.at(-1);
      const call = item.kind === "result" ? calls.get(item.id) : undefined;
      if (item.kind === "result" && call) {
        Object.assign(call, { result: item, last: row });
        calls.delete(item.id);
      } else if (
        item.kind === "text" &&
        item.isPiece &&
        previous?.item.kind === "text" &&
        previous.item.isPiece
      ) {
        Object.assign(previous, {
          item: { ...item, text: previous.item.text + item.text },
          last: row,
        });
      } else if (item !== OTHER_BRANCH || previous?.item !== OTHER_BRANCH) {
        const block = { key: `${row.cursor} ${index}`, item, first: row, last: row };
        blocks.push(block);
        if (item.kind === "call") calls.set(item.id, block);
      }
    }
  }
  return blocks;
}
