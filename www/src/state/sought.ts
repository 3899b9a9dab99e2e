import { Signal } from "./signal.js";

/** The text in the search box, which is marked wherever it is shown. */
export const sought = new Signal("");

/** `text` in parts, of which every second is a match. */
export function splitAt(wanted: string, text: string): string[] {
  if (!wanted) return [text];
  return text.split(new RegExp(`(${wanted.replace(/[$()*+.?[\\\]^{|}]/g, "\\$&")})`, "iu"));
}
