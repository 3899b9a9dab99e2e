import { isArray, name, refusal } from "./boundary.js";
import { call, type Held } from "./core.js";
import { asBlob, chunksOf, fill } from "./intake.js";
import { withPart } from "./load.js";
import type { Attachment } from "./types/attachment.js";

/** The bytes behind each attachment. They are no member of it, so an event can hold it as it is. */
const blobs = new WeakMap<Attachment, Blob>();

export async function prepare(
  data: Blob | BufferSource,
  mediaType: string | undefined,
  session: string,
): Promise<Attachment> {
  const blob = asBlob(data, session);
  const hasher = await withPart("tools", () => call("hasher", null, blob.size));
  for await (const chunk of chunksOf(blob, session)) call("hash", hasher, chunk);
  const attachment = {
    hash: call("hex", hasher),
    size: blob.size,
    mediaType: (name(mediaType, "mediaType") ?? blob.type) || null,
  } as Attachment;
  blobs.set(attachment, blob);
  return Object.freeze(attachment);
}

/** Checks `attachments` now, and returns what later adds them to an update. */
export function attacher(
  attachments: readonly Attachment[],
  core: Held<"session">,
  session: string,
): (update: Held<"update">) => Promise<Held<"update">> {
  const refuse = (): never => {
    const problem = "attachments must be an array of what prepareAttachment gave";
    throw refusal("InvalidArgument", problem, session);
  };
  if (!isArray(attachments)) refuse();
  const files = attachments.map((one) => [blobs.get(one) ?? refuse(), one.mediaType] as const);
  // Preparing them has loaded their part.
  return async (update) => {
    const uploads: [Held<"intake">, string | null][] = [];
    try {
      for (const [blob, type] of files)
        uploads.push([await fill(call("upload", core), blob, session), type]);
    } catch (error) {
      await Promise.allSettled(uploads.map(([upload]) => call("abort", upload)));
      throw error;
    }
    return uploads.reduce((update, [upload, type]) => call("attach", update, upload, type), update);
  };
}
