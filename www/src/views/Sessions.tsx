import type { SessionInfo, Store } from "logkeel";
import { useSessions } from "logkeel/react";
import { memo, useEffect, useState } from "react";
import { report } from "../state/notices.js";
import { linkTo } from "../state/route.js";
import { counted, when } from "./format.js";

const PAGE_SESSIONS = 60;

/** The live list. It grows as it is scrolled. */
export function Sessions({
  store,
  tags,
  current,
}: {
  store: Store;
  tags: string[];
  current: string;
}) {
  const [limit, setLimit] = useState(PAGE_SESSIONS);
  // The store's own filter by tags heeds case.
  const live = useSessions(store, tags.length > 0 ? {} : { limit });
  // A longer list loads anew, and the shorter stays until then.
  const [shown, setShown] = useState(live);
  if (!live.isLoading && live.sessions !== shown.sessions) setShown(live);
  useEffect(() => live.error && report(live.error), [live.error]);
  const tagged = shown.sessions.filter((session) => tags.every((tag) => hasTag(session, tag)));

  return (
    <ul
      className="sessions"
      onScroll={({ currentTarget: { scrollHeight, scrollTop, clientHeight } }) => {
        if ((live.hasMore || tagged.length > limit) && scrollHeight - scrollTop < 3 * clientHeight)
          setLimit(limit * 2);
      }}
    >
      {nested(tagged.slice(0, limit)).map(([session, isSubagent]) => (
        <Entry
          key={session.id}
          id={session.id}
          title={session.title}
          detail={detailOf(session)}
          time={session.lastActive}
          isCurrent={session.id === current}
          isSubagent={isSubagent}
        />
      ))}
      {!shown.isLoading && tagged.length === 0 && (
        <li className="note">No sessions{tags.length > 0 ? " with that tag" : " yet"}</li>
      )}
    </ul>
  );
}

function hasTag({ tags }: SessionInfo, wanted: string): boolean {
  return tags.some((tag) => tag.toLowerCase() === wanted.toLowerCase());
}

/** Each session, with whether it is a subagent's that stands under its parent. */
function nested(sessions: readonly SessionInfo[]): [SessionInfo, boolean][] {
  const children = new Map(sessions.map(({ id }) => [id, [] as SessionInfo[]]));
  // A subagent has no record in common with its parent, as a fork has.
  const roots = sessions.filter(
    (one) => !(one.parent?.cursor.startsWith("0-") && children.get(one.parent.id)?.push(one)),
  );
  const placed = new Map<SessionInfo, boolean>();
  const place = (session: SessionInfo, isSubagent: boolean) => {
    if (placed.has(session)) return;
    placed.set(session, isSubagent);
    for (const child of children.get(session.id) ?? []) place(child, true);
  };
  // Any that the roots don't lead to is on a circle of parents.
  for (const session of [...roots, ...sessions]) place(session, false);
  return [...placed];
}

function detailOf({ error, records, tags }: SessionInfo): string {
  return [error ? "damaged" : counted(records, "record"), ...tags.map((tag) => `#${tag}`)].join(
    " · ",
  );
}

interface EntryProps {
  id: string;
  title: string | null;
  detail: string;
  time: number;
  isCurrent: boolean;
  isSubagent: boolean;
}

const Entry = memo(function Entry({ id, title, detail, time, isCurrent, isSubagent }: EntryProps) {
  return (
    <li className={isSubagent ? "subagent" : undefined}>
      <a href={linkTo({ id })} aria-current={isCurrent && "page"}>
        <b>{title ?? id}</b>
        <small>{detail}</small>
        <time>{when(time * 1000)}</time>
      </a>
    </li>
  );
});
