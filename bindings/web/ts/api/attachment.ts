// Hashing attachments, and uploading them for the update that stores them.

import type { Ref } from "../engine/engine.js";
import type { Attachment, AttachmentOptions } from "../types/attachment.js";
import { arrayOf, copyOf, refusal } from "../values/checks.js";
import { asBlob, chunksOf } from "../values/chunks.js";
import type { SessionContext } from "./connection.js";
import { fill } from "./intake.js";
import { giveWay } from "./pace.js";

/** The bytes of each attachment. They are not a member of it, so that an event can hold the attachment as it is. */
const blobs = new WeakMap<Attachment, Blob>();

export async function prepare(
  { id, core }: SessionContext,
  data: Blob | BufferSource,
  given?: AttachmentOptions,
): Promise<Attachment> {
  const [blob, options] = [asBlob(data, id), copyOf(given)];
  const hasher = (await core()).call("hasher", { size: blob.size, options });
  for await (const bytes of chunksOf(blob, id)) {
    hasher.call("hash", { bytes });
    await giveWay();
  }
  const mediaType = (options.mediaType ?? blob.type) || null;
  const attachment = { hash: hasher.call("digest"), size: blob.size, mediaType } as Attachment;
  blobs.set(attachment, blob);
  return Object.freeze(attachment);
}

interface Uploaded {
  upload: Ref<"Upload">;
  mediaType: string | null;
}

/** Checks `attachments` now. The function that it returns uploads them, and passes them to `commit`. */
export function uploader(id: string, attachments: readonly Attachment[]) {
  const files = arrayOf(attachments, "attachments", id).map((attachment) => {
    const blob = blobs.get(attachment);
    if (!blob)
      throw refusal("InvalidArgument", "an attachment must be what prepareAttachment gave", id);
    return { blob, mediaType: attachment.mediaType };
  });
  return async <T>(
    core: Ref<"Session">,
    commit: (uploads: Uploaded[]) => Promise<T>,
  ): Promise<T> => {
    const uploads: Uploaded[] = [];
    try {
      for (const { blob, mediaType } of files)
        uploads.push({
          upload: await fill("Upload", core.call("upload"), blob, id),
          mediaType,
        });
      return await commit(uploads);
    } catch (error) {
      // Aborting fails for an upload that the commit has taken over. The engine has removed that one itself.
      await Promise.allSettled(uploads.map(async ({ upload }) => upload.call("abortUpload")));
      throw error;
    }
  };
}
