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
  const live = useSessions(store, { limit, tags });
  // A longer list loads anew, and the shorter stays until then.
  const [shown, setShown] = useState(live);
  if (!live.isLoading && live.sessions !== shown.sessions) setShown(live);
  useEffect(() => live.error && report(live.error), [live.error]);

  return (
    <ul
      className="sessions"
      onScroll={({ currentTarget: { scrollHeight, scrollTop, clientHeight } }) => {
        if (live.hasMore && scrollHeight - scrollTop < 3 * clientHeight) setLimit(limit * 2);
      }}
    >
      {shown.sessions.map((session) => (
        <Entry
          key={session.id}
          id={session.id}
          title={session.title}
          detail={detailOf(session)}
          time={session.lastActive}
          isCurrent={session.id === current}
        />
      ))}
      {!shown.isLoading && shown.sessions.length === 0 && (
        <li className="note">No sessions{tags.length > 0 ? " with that tag" : " yet"}</li>
      )}
    </ul>
  );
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
}

const Entry = memo(function Entry({ id, title, detail, time, isCurrent }: EntryProps) {
  return (
    <li>
      <a href={linkTo(id)} aria-current={isCurrent && "page"}>
        <b>{title ?? id}</b>
        <small>{detail}</small>
        <time>{when(time * 1000)}</time>
      </a>
    </li>
  );
});
