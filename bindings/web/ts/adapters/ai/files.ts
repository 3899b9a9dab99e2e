// A message's files: data URLs in a page and for the model, and references to attachments in the log.

import type { UIMessage } from "ai";
import type { Attachment } from "logkeel";
import { fromBase64, toBase64 } from "../../values/base64.js";
import type { Chat } from "./tail.js";

type Part = UIMessage["parts"][number];
type File = Extract<Part, { type: "file" | "reasoning-file" }>;

/** Gives the URL of an attachment, unless the chat has lost it. */
export type UrlOf = (hash: string, mediaType: string) => Promise<string | undefined>;

export const REFERENCE = "attachment:";
const DATA_URL = /^data:[^,]*;base64,/;
const MEDIA_TYPE = /^[\w.+-]{1,100}\/[\w.+-]{1,100}$/;

export function isFile(part: Part): part is File {
  return (
    (part.type === "file" || part.type === "reasoning-file") &&
    typeof (part.url as unknown) === "string"
  );
}

export async function mapFiles(
  message: UIMessage,
  change: (file: File) => Part | Promise<Part>,
): Promise<UIMessage> {
  if (!message.parts.some(isFile)) return message;
  const parts = message.parts.map(async (part) => (isFile(part) ? change(part) : part));
  return { ...message, parts: await Promise.all(parts) };
}

/** Puts references in place of data URLs, and adds what they refer to to `attachments`, by hash. */
export function withReferences(
  chat: Chat,
  message: UIMessage,
  attachments: Map<string, Attachment>,
): Promise<UIMessage> {
  return mapFiles(message, async (file) => {
    const bytes = bytesOf(file.url);
    if (!bytes) return file;
    const mediaType = MEDIA_TYPE.test(file.mediaType) ? file.mediaType : undefined;
    const attachment = await chat.prepareAttachment(bytes, { mediaType });
    attachments.set(attachment.hash, attachment);
    return { ...file, url: REFERENCE + attachment.hash };
  });
}

function bytesOf(url: string): Uint8Array<ArrayBuffer> | undefined {
  const [header] = DATA_URL.exec(url) ?? [];
  try {
    return header === undefined ? undefined : fromBase64(url.slice(header.length));
  } catch {
    // What only claims to be base 64 is kept as it came.
    return undefined;
  }
}

export function hashIn(url: string): string | undefined {
  return /^attachment:([\da-f]{64})$/.exec(url)?.[1];
}

/** Undoes `withReferences`. A note stands for a file that is lost, since a model would refuse the reference. */
export function withUrls(message: UIMessage, urlOf: UrlOf): Promise<UIMessage> {
  return mapFiles(message, async (file) => {
    const hash = hashIn(file.url);
    const url = hash === undefined ? file.url : await urlOf(hash, file.mediaType);
    return url === undefined
      ? { type: "text", text: "[A file is missing here.]" }
      : { ...file, url };
  });
}

/** It reads each attachment once. */
export function dataUrlsOf(open: () => Chat): UrlOf {
  const contents = new Map<string, string>();
  return async (hash, mediaType) => {
    const blob = contents.has(hash) ? null : await open().attachment(hash);
    if (blob) contents.set(hash, toBase64(new Uint8Array(await blob.arrayBuffer())));
    const content = contents.get(hash);
    return content === undefined ? undefined : `data:${mediaType};base64,${content}`;
  };
}
