// What the app keeps in a draft, and ending one that was interrupted.

import type { Draft, DraftState, Session } from "logkeel";
import { newId } from "../state/route.js";
import { fields, string } from "../values.js";

/** It outlives a reload, after which the draft may still seem to be running for a moment. */
const tab = sessionStorage.getItem("logkeel-tab") ?? newId();
sessionStorage.setItem("logkeel-tab", tab);

/** The chunk with which this tab starts to write. All others are text. */
export const WRITER = { tab };

export function textOf(draft: DraftState | null): string {
  return draft?.chunks.filter((chunk) => typeof chunk === "string").join("") ?? "";
}

export function isOtherTabs({ chunks }: DraftState): boolean {
  const writer = string(fields(chunks.findLast((chunk) => typeof chunk !== "string")).tab);
  return writer !== undefined && writer !== tab;
}

/** Makes any interrupted answer a message. */
export function keep(session: Session): Promise<void> {
  return holdingDraft(session, async (draft) => {
    if (!draft) return;
    const delta = textOf(await session.draft());
    // With an `expect`, it is kept even if another device has taken its question away.
    const expect = (await session.info())?.cursor;
    await (delta
      ? draft.commit([{ type: "assistant_text", delta, interrupted: true }], { expect })
      : draft.discard());
  });
}

export function discard(session: Session): Promise<void> {
  return holdingDraft(session, async (draft) => draft?.discard());
}

/** Gives `end` any interrupted answer, which stays if that fails. It fails with `Busy` if one is running. */
export async function holdingDraft(
  session: Session,
  end: (draft: Draft | null) => Promise<void>,
): Promise<void> {
  const draft = await session.resumeDraft();
  await end(draft).catch(async (error: unknown) => {
    await draft?.release();
    throw error;
  });
}
