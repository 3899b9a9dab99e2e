// A tool call that swaps one text for another.

import { diffLines } from "diff";
import { fields, string } from "../values.js";

export interface Change {
  sign: "+" | "-" | " ";
  lines: string[];
}

/** Past this many changed lines, a comparison would hold the page up. */
const MOST_CHANGES = 500;

/** The runs of lines that an edit adds, removes and keeps, unless the call is none. */
export function changesOf(input: unknown): Change[] | undefined {
  const { oldText, newText, old_string, new_string, oldString, newString } = fields(input);
  const [before, after] = [
    string(oldText, old_string, oldString),
    string(newText, new_string, newString),
  ];
  if (before === undefined || after === undefined) return undefined;
  const options = { ignoreNewlineAtEof: true, maxEditLength: MOST_CHANGES };
  return diffLines(before, after, options)?.map(({ added, removed, value }) => ({
    sign: added ? "+" : removed ? "-" : " ",
    lines: value.replace(/\n$/, "").split("\n"),
  }));
}

export function tally(changes: Change[]): string {
  const count = (wanted: string) =>
    changes.reduce((sum, { sign, lines }) => sum + (sign === wanted ? lines.length : 0), 0);
  return `+${count("+")} −${count("-")}`;
}
