// A session's info, whose error crosses from the engine as plain data.

import { errorOf } from "../engine/engine.js";
import type { WireError } from "../engine/protocol.js";
import type { Listing, SessionInfo } from "../types/info.js";

type WireInfo<T> = Omit<SessionInfo<T>, "error"> & { error: WireError | null };

/** It changes `info` in place, since copying each of a long list would stall the page. */
export function infoOf<T>(info: WireInfo<T>): SessionInfo<T> {
  return (
    info.error ? Object.assign(info, { error: errorOf(info.error) }) : info
  ) as SessionInfo<T>;
}

export function listingOf<T>(listing: { items: WireInfo<T>[]; next: string | null }): Listing<T> {
  return { items: listing.items.map(infoOf), next: listing.next };
}
