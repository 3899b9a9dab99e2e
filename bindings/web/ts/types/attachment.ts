declare const prepared: unique symbol;

/** What is known of an attachment without reading it. */
export interface StoredAttachment {
  /** Its SHA-256, in hex. */
  readonly hash: string;
  /** Its size in bytes. */
  readonly size: number;
  /** Its media type, like `image/png`. */
  readonly mediaType: string | null;
}

/**
 * What `prepareAttachment` gives. Put it, or just its hash, in an event, and pass this very object in
 * that append's `attachments`.
 */
export interface Attachment extends StoredAttachment {
  /** Only in the type, to tell it from one that is stored. */
  readonly [prepared]: true;
}

/** Options of `prepareAttachment`. */
export interface AttachmentOptions {
  /** What the bytes are, like `image/png`. A Blob's own type is the default. */
  mediaType?: string | undefined;
}
