import { termsOf } from "../conversation/search.js";
import { Signal } from "./signal.js";

/** The text in the search box, which is marked wherever it is shown. */
export const sought = new Signal("");

/** `text` in parts, of which every second is a match. */
export function splitAt(wanted: string, text: string): string[] {
  if (!wanted) return [text];
  const terms = termsOf(wanted);
  // Words that stand together, as they were typed, get one mark.
  const escaped = [terms.join(" "), ...terms].map((term) =>
    term.replace(/[$()*+.?[\\\]^{|}]/g, "\\$&"),
  );
  return text.split(new RegExp(`(${escaped.join("|")})`, "iu"));
}
