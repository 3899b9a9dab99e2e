// Where in a session the lines were that an import left out.

import type { Imported } from "logkeel";
import type { LeftOut } from "../conversation/rows.js";
import { counted } from "../views/format.js";

const [NEWLINE, SPACE] = [0x0a, 0x20];

export async function leftOutOf(
  { skipped, torn, cursor }: Imported,
  file: File,
): Promise<LeftOut[]> {
  const [end, more] = [parseInt(cursor, 10), skipped.count - skipped.first.length];
  const places = await recordsBefore(
    new Set(skipped.first.flatMap(({ line }) => line ?? [])),
    file,
  );
  return [
    ...skipped.first.map(({ line, cause }) => ({
      after: Math.min(places.get(line ?? 0) ?? end, end),
      text: `Left out of the file: ${cause}`,
    })),
    ...(more > 0
      ? [{ after: end, text: `${counted(more, "more line")} of the file left out` }]
      : []),
    ...(torn > 0
      ? [
          {
            after: end,
            text: `The file stops in the middle of a line, after ${counted(torn, "byte")}`,
          },
        ]
      : []),
  ];
}

/** For each bad line, how many records come before it: one for each line that is neither bad nor blank. */
async function recordsBefore(bad: Set<number>, file: File): Promise<Map<number, number>> {
  const [places, chunks] = [new Map<number, number>(), file.stream().getReader()];
  let [line, records, isBlank] = [1, 0, true];
  while (places.size < bad.size) {
    const { value } = await chunks.read();
    if (!value) break;
    for (const byte of value) {
      isBlank &&= byte <= SPACE;
      if (byte !== NEWLINE) continue;
      if (bad.has(line)) places.set(line, records);
      else if (!isBlank) records++;
      [line, isBlank] = [line + 1, true];
    }
  }
  await chunks.cancel();
  return places;
}
