/** What is known of an attachment without reading it. */
export interface AttachmentInfo {
  /** Its SHA-256, in hex. */
  readonly hash: string;
  /** Its size in bytes. */
  readonly size: number;
  /** Its media type, like `image/png`, or `""`. */
  readonly type: string;
}

/**
 * What `prepareAttachment` gives. Put it, or just its hash, in an event, and pass this very object in
 * that append's `attachments`.
 */
export type Attachment = AttachmentInfo;
