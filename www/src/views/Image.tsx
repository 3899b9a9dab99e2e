import { useEffect, useState } from "react";
import { report } from "../state/notices.js";
import { sessionOf } from "../state/store.js";

/** One that the event holds, or an attachment. Any other is only named, since fetching it would tell its host. */
export function Image({ session, source }: { session: string; source: string }) {
  const [attached, setAttached] = useState<string>();
  useEffect(() => {
    if (!/^[0-9a-f]{64}$/.test(source)) return;
    const url = sessionOf(session)
      .then((opened) => opened.attachment(source))
      .then((blob) => (blob ? URL.createObjectURL(blob) : undefined));
    url.then(setAttached, report);
    return () => void url.then((made) => made && URL.revokeObjectURL(made), report);
  }, [session, source]);
  const url = source.startsWith("data:image/") ? source : attached;
  return url ? (
    <img src={url} alt="An image in the conversation" />
  ) : (
    <p className="note">{source ? `Image: ${source.slice(0, 200)}` : "Image"}</p>
  );
}
