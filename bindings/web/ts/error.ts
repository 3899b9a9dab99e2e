/**
 * Why an operation failed. The codes are the same in Rust. The last member stands for those that later
 * versions add, so that a `switch` needs a `default`.
 */
export type ErrorCode =
  | "InvalidId"
  | "InvalidEvent"
  | "InvalidCursor"
  | "InvalidArgument"
  | "LimitExceeded"
  | "StaleCursor"
  | "Trimmed"
  | "Conflict"
  | "VersionConflict"
  | "Unsupported"
  | "KeyReused"
  | "Busy"
  | "Interrupted"
  | "DraftEnded"
  | "InvalidArchive"
  | "Diverged"
  | "NotFound"
  | "AlreadyExists"
  | "Deleted"
  | "Damaged"
  | "Unreadable"
  | "NewerFormat"
  | "ReadOnly"
  | "StorageFull"
  | "OutcomeUnknown"
  | "Blocked"
  | "Timeout"
  | "Unavailable"
  | "Io"
  | `(${string})`;

/**
 * Every failure of logkeel. Unless it is `OutcomeUnknown`, no record was stored or removed, except
 * that the import of an archive keeps the sessions that it has finished.
 */
export class LogkeelError extends Error {
  /** The same for every code. */
  override readonly name = "LogkeelError";
  /** The stable name of the failure. */
  readonly code: ErrorCode;
  /** The session that it is about, if the call had one. */
  readonly session: string | undefined;

  /** Makes one, as a test might to stand in for a failure. */
  constructor(
    code: ErrorCode,
    message: string,
    options?: ErrorOptions & Partial<Pick<LogkeelError, "session">>,
  ) {
    super(message, options);
    this.code = code;
    this.session = options?.session;
  }
}

/** An error as the core writes it. */
export interface WireError {
  code: ErrorCode;
  message: string;
  session: string | null;
}

export function fromWire({ code, message, session }: WireError): LogkeelError {
  return new LogkeelError(code, message, { session: session ?? undefined });
}

/** The core throws JSON text. Anything else was not thrown by it. */
export function translate(thrown: unknown): unknown {
  return typeof thrown === "string" ? fromWire(JSON.parse(thrown) as WireError) : thrown;
}
