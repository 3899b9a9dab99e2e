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

const TAKEN_BACK: Item = { kind: "note", label: "This was taken back", detail: "" };

/** Whether it is the note after an answer that the model's length limit cut. */
export function isCutOff(item: Item | undefined): boolean {
  return item?.kind === "note" && item.label === "Cut off at the length limit";
}

function itemsOf({ damage, entries }: Row, isRevealed: boolean): [Item, Entry?][] {
  const shown = ({ items, isTakenBack }: Entry) => {
    if (!isTakenBack) return items;
    return isRevealed ? [TAKEN_BACK, ...items] : [OTHER_BRANCH];
  };
  return [
    ...damage.map((text): [Item] => [{ kind: "damage", text }]),
    ...entries.flatMap((entry) => shown(entry).map((item): [Item, Entry] => [item, entry])),
  ];
}

/** The record `revealed` is shown even if it was taken back. */
export function blocksOf(rows: readonly Row[], revealed?: number): Block[] {
  const blocks: Block[] = [];
  const calls = new Map<string, Block>();
  /** The last block that is made of pieces. */
  let pieces: Block | undefined;
  for (const row of rows) {
    for (const [index, [item, entry]] of itemsOf(row, row.seq === revealed).entries()) {
      // The answer was continued.
      if (item.kind === "piece" && isCutOff(blocks.at(-1)?.item)) blocks.pop();
      const previous = blocks.at(-1);
      const call = item.kind === "result" ? calls.get(item.id) : undefined;
      const place = {
        key: `${row.cursor} ${index} ${item === OTHER_BRANCH ? "hidden" : ""}`,
        entry,
        first: row,
        last: row,
      };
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

/** The block that shows the record `seq`, or the next that is shown. Of several, it prefers one that `isSought`. */
export function blockAt(
  blocks: Block[],
  seq: number,
  isSought: (block: Block) => boolean,
): Block | undefined {
  // A call is shown with its result, but not with the records between the two.
  const own = blocks.filter(({ item, first, last }) =>
    item.kind === "call"
      ? seq === first.seq || seq === last.seq
      : seq >= first.seq && seq <= last.seq,
  );
  return own.find(isSought) ?? own[0] ?? blocks.find(({ first }) => first.seq > seq);
}
