import { call, isArray, name, refusal } from "./boundary.js";
import { asBlob, chunksOf, fill } from "./intake.js";
import type { Attachment } from "./types/attachment.js";
import {
  checkSize,
  CoreHasher,
  type CoreSession,
  type CoreUpdate,
  type CoreUpload,
} from "./wasm/core.js";

/** The bytes behind each attachment. They are no member of it, so an event can hold it as it is. */
const blobs = new WeakMap<Attachment, Blob>();

export async function prepare(
  data: Blob | BufferSource,
  type: string | undefined,
  session: string,
): Promise<Attachment> {
  const blob = asBlob(data, session);
  call(() => {
    checkSize(blob.size, true);
  });
  const hasher = new CoreHasher();
  for await (const chunk of chunksOf(blob, session)) hasher.push(chunk);
  const attachment = {
    hash: hasher.finish(),
    size: blob.size,
    type: name(type, "type") ?? blob.type,
  };
  blobs.set(attachment, blob);
  return Object.freeze(attachment);
}

/** Checks `attachments` now, and returns what later adds them to an update. */
export function attacher(
  attachments: readonly Attachment[],
  core: CoreSession,
  session: string,
): (update: CoreUpdate) => Promise<CoreUpdate> {
  const refuse = (): never => {
    const problem = "attachments must be an array of what prepareAttachment gave";
    throw refusal("InvalidArgument", problem, session);
  };
  if (!isArray(attachments)) refuse();
  const files = attachments.map((one) => [blobs.get(one) ?? refuse(), one.type] as const);
  return async (update) => {
    const uploads: [CoreUpload, string][] = [];
    try {
      for (const [blob, type] of files)
        uploads.push([await fill(core.upload(), blob, session), type]);
    } catch (error) {
      await Promise.allSettled(uploads.map(([upload]) => upload.abort()));
      throw error;
    }
    return uploads.reduce((update, [upload, type]) => update.attach(upload, type), update);
  };
}
