// Looking into JSON of an unknown shape.

export function fields(value: unknown): Partial<Record<string, unknown>> {
  return typeof value === "object" && value !== null ? value : {};
}

export function list(value: unknown): unknown[] {
  return Array.isArray(value) ? value : [];
}

/** The first of these that is a string. */
export function string(...values: unknown[]): string | undefined {
  return values.find((value) => typeof value === "string");
}
