// The chats in a zipped download.

import { Unzip, UnzipInflate } from "fflate";

/** A large download is split into `conversations-000.json` and so on. */
const HOLDS_CHATS = /(^|[/\\])conversations[\d-]*\.json$/;

export function isZip(start: Uint8Array): boolean {
  return String.fromCharCode(...start.subarray(0, 4)) === "PK\x03\x04";
}

/** The bytes of each file of chats, and `undefined` at the end of each. */
export async function* chatsInZip(
  chunks: AsyncIterable<Uint8Array>,
): AsyncGenerator<Uint8Array | undefined> {
  const ready: (Uint8Array | undefined)[] = [];
  let [begun, ended] = [0, 0];
  const unzip = new Unzip((file) => {
    const isWanted = HOLDS_CHATS.test(file.name);
    begun += Number(isWanted);
    file.ondata = (error, bytes, isLast) => {
      if (error) throw error;
      if (isWanted) ready.push(bytes, ...(isLast ? [undefined] : []));
      ended += Number(isWanted && isLast);
    };
    // A file that is not started is held in memory.
    file.start();
  });
  unzip.register(UnzipInflate);
  for await (const chunk of chunks) {
    unzip.push(chunk);
    yield* ready.splice(0);
  }
  unzip.push(new Uint8Array(), true);
  yield* ready;
  if (begun === 0)
    throw new Error("it is a zip file with no conversations.json of ChatGPT or Claude.ai");
  if (ended < begun) throw new Error("the zip file is cut short");
}
