import type { Capability } from "./capability.js";
import type { Cursor, Damage } from "./log.js";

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
  | "WrongAccount"
  | "Unauthorized"
  | "Unreachable"
  | "InvalidMessage"
  | "Io"
  | `(${string})`;

/** What a program can use to recover from an error. Each member is there only if it applies. */
export interface ErrorDetails {
  /**
   * Where the log ends, in a `Conflict`; the first use of the key, in `KeyReused`; and the cursor that was
   * passed, in `StaleCursor` and `Trimmed`.
   */
  cursor?: Cursor;
  /** The version that the document is at, in a `VersionConflict`. */
  version?: number;
  /** Where and how, in `Damaged`. */
  damage?: Damage;
  /** What the backend lacks, in `Unsupported`. */
  capability?: Capability;
  /** The line of an imported file that the error is about, from 1. */
  line?: number;
}

const BRAND = Symbol.for("logkeel.error");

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
  /** What else is known of it. */
  readonly details: ErrorDetails;

  /** Makes one, as a test might to stand in for a failure. */
  constructor(
    code: ErrorCode,
    message: string,
    options?: ErrorOptions & Partial<Pick<LogkeelError, "session" | "details">>,
  ) {
    super(message, options);
    this.code = code;
    this.session = options?.session;
    this.details = options?.details ?? {};
    Object.defineProperty(this, BRAND, { value: true });
  }

  /** Makes `instanceof` know an error from another copy of this class, such as that of `logkeel-node`. */
  static override [Symbol.hasInstance](value: unknown): boolean {
    return this === LogkeelError ? BRAND in Object(value) : super[Symbol.hasInstance](value);
  }
}
