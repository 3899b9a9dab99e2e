// From records to what is shown: pieces of text joined, and each call with its result.

import type { Cursor } from "logkeel";
import type { Entry, Item } from "./item.js";

export interface Row {
  seq: number;
  ts: number;
  cursor: Cursor;
  json: string;
  entries: Entry[];
  /** What was lost or damaged just before it. */
  damage: string[];
}

export type Result = Extract<Item, { kind: "result" }>;

export interface Block {
  key: string;
  item: Exclude<Item, { kind: "piece" }>;
  /** The entry that it starts in, unless it is damage. */
  entry: Entry | undefined;
  first: Row;
  /** The last record that it shows. */
  last: Row;
  result?: Result;
}

const OTHER_BRANCH: Item = { kind: "note", label: "Another branch is left out here", detail: "" };

function itemsOf({ damage, entries }: Row): [Item, Entry?][] {
  return [
    ...damage.map((text): [Item] => [{ kind: "damage", text }]),
    ...entries.flatMap((entry) =>
      (entry.isTakenBack ? [OTHER_BRANCH] : entry.items).map((item): [Item, Entry] => [
        item,
        entry,
      ]),
    ),
  ];
}

export function blocksOf(rows: readonly Row[]): Block[] {
  const blocks: Block[] = [];
  const calls = new Map<string, Block>();
  /** The last block that is made of pieces. */
  let pieces: Block | undefined;
  for (const row of rows) {
    for (const [index, [item, entry]] of itemsOf(row).entries()) {
      const previous = blocks.at(-1);
      const call = item.kind === "result" ? calls.get(item.id) : undefined;
      const place = { key: `${row.cursor} ${index}`, entry, first: row, last: row };
      if (item.kind === "result" && call) {
        Object.assign(call, { result: item, last: row });
        calls.delete(item.id);
      } else if (item.kind !== "piece") {
        const block = { ...place, item };
        if (item !== OTHER_BRANCH || previous?.item !== OTHER_BRANCH) blocks.push(block);
        if (item.kind === "call") calls.set(item.id, block);
      } else if (previous === pieces && pieces?.item.kind === "text") {
        pieces.item.text += item.text;
        pieces.last = row;
      } else {
        blocks.push(
          (pieces = { ...place, item: { kind: "text", role: "assistant", text: item.text } }),
        );
      }
    }
  }
  return blocks;
}
