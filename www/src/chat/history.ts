// Adding to a session's history, and changing it.

import type { Cursor, Session } from "logkeel";
import type { Row } from "../conversation/blocks.js";
import { LEFT_OUT, type LeftOut } from "../conversation/rows.js";
import { noteHistoryChange } from "../state/revision.js";
import { newId } from "../state/route.js";
import { titleFrom } from "../state/store.js";
import { holdingDraft, keep } from "./drafts.js";

const question = (text: string) => ({ type: "user_message", text });

/** Stores a question. An interrupted answer before it is kept as it is. */
export async function ask(session: Session, text: string): Promise<void> {
  await keep(session);
  const info = (await session.info())?.title ? undefined : { title: titleFrom(text) };
  await session.update({ events: [question(text)], turn: true, info });
}

/** Asks `text` in place of the question in `row`. That and all after it become a branch. */
export async function edit(session: Session, row: Row, text: string): Promise<void> {
  await keep(session);
  await session.rewind(row.seq - 1, { events: [question(text)], turn: true, keep: true });
}

/** Makes all after the question in `row` a branch. */
export async function setAnswerAside(session: Session, row: Row): Promise<void> {
  await keep(session);
  await session.rewind(row.cursor, { keep: true });
}

export async function switchTo(session: Session, branch: Cursor): Promise<void> {
  await keep(session);
  await session.switchTo(branch);
  noteHistoryChange();
}

/** It gives the fork's ID. */
export async function fork(session: Session, row: Row): Promise<string> {
  const title = `Fork of ${(await session.info())?.title ?? session.id}`;
  return (await session.fork(newId(), { at: row.cursor, info: { title } })).id;
}

/** Removes all after `row`. An interrupted answer goes too, since it would have no question. */
export async function rewind(session: Session, row: Row): Promise<void> {
  const stored = await session.document<LeftOut[]>(LEFT_OUT);
  const leftOut = stored?.value.filter(({ after }) => after < row.seq);
  await holdingDraft(session, async (draft) => {
    await session.rewind(row.cursor, { documents: leftOut && { [LEFT_OUT]: { value: leftOut } } });
    await draft?.discard();
  });
}
