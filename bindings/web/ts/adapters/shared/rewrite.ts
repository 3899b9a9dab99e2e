import type { Page, Session, Update, Updated } from "logkeel";

/**
 * Makes `change` in place of the records of `page` from the one at `index` on. The page ends the log, and
 * starts it too unless `index` is above 0. It fails with `Conflict` if the log has changed since.
 */
export function rewriteFrom<E>(
  session: Session<E>,
  page: Page<E>,
  index: number,
  change: Update<E>,
): Promise<Updated> {
  const checked = { ...change, expect: page.cursor };
  return index === page.records.length
    ? session.update(checked)
    : session.rewind(page.records[index - 1]?.cursor ?? 0, checked);
}

/** How many items two lists have in common at their start. */
export function commonStart(a: readonly string[], b: readonly string[]): number {
  const differing = a.findIndex((item, index) => item !== b[index]);
  return differing < 0 ? a.length : differing;
}
