// Finding the values whose content `JSON.stringify` drops without a word.

/** A value that has no JSON form, and where it is. */
export interface Loss {
  /** Its class, such as `Map`. */
  kind: string;
  /** The names and indexes that lead to it. */
  path: string[];
}

/**
 * The first such value in `value`, which must have no cycle. One that is `accepted` is passed over, and
 * so is whatever has a `toJSON`.
 */
export function findLoss(value: unknown, accepted?: string): Loss | undefined {
  if (typeof value !== "object" || value === null) return undefined;
  const members = value as Record<string, unknown>;
  if (typeof members.toJSON === "function") return undefined;
  if (Array.isArray(value)) {
    for (let index = 0; index < value.length; index++) {
      const loss = findLoss(value[index], accepted);
      if (loss) return within(String(index), loss);
    }
    return undefined;
  }
  const names = ArrayBuffer.isView(value) ? [] : Object.keys(value);
  if (Object.getPrototypeOf(value) !== Object.prototype) {
    const kind = kindOf(value);
    // A class that keeps its content out of its own members has none, except that an error may have a code.
    if (names.length === 0 ? !/^(Object|Number|String|Boolean)$/.test(kind) : kind === "Error")
      return kind === accepted ? undefined : { kind, path: [] };
  }
  for (const name of names) {
    const loss = findLoss(members[name], accepted);
    if (loss) return within(name, loss);
  }
  return undefined;
}

/** The built-in class of a value. Unlike `instanceof`, this also knows one from another frame. */
export function kindOf(value: unknown): string {
  return Object.prototype.toString.call(value).slice(8, -1);
}

function within(name: string, loss: Loss): Loss {
  loss.path.unshift(name);
  return loss;
}

/** Says what would be lost, and what to store instead. */
export function describeLoss({ kind, path }: Loss): string {
  const instead = /Array|Blob|File|View/.test(kind)
    ? "an attachment, or base 64"
    : /Error|Exception/.test(kind)
      ? "its message"
      : "its content as an array or a plain object";
  return `${path.join(".") || "the value"} (${kind}) would be lost in JSON; store ${instead}`;
}
