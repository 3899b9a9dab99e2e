// Reading the files of one drop, and showing how far that has come.

import { notice } from "../state/notices.js";
import { counted } from "../views/format.js";

/** Progress is shown in steps of this size, since each renders the page. */
const STEP = 0.01;
/** A log is read once to learn what it is, and once to store it. */
const READINGS = 2;

export class Progress {
  readonly #text: string;
  readonly #total: number;
  /** How many bytes of each file's readings are to come. */
  readonly #left: Map<File, number>;
  #done = 0;
  #shown = -1;

  constructor(files: File[]) {
    this.#text = `Opening ${files.length === 1 && files[0] ? files[0].name : counted(files.length, "file")}`;
    this.#left = new Map(files.map((file) => [file, READINGS * file.size]));
    this.#total = files.reduce((sum, { size }) => sum + READINGS * size, 1);
  }

  async *read(file: File): AsyncGenerator<Uint8Array> {
    const chunks = file.stream().getReader();
    for (let next = await chunks.read(); !next.done; next = await chunks.read()) {
      this.advance(file, next.value.length);
      yield next.value;
    }
  }

  /** With no `bytes`, the file is done. */
  advance(file: File, bytes = Infinity): void {
    const left = this.#left.get(file) ?? 0;
    this.#left.set(file, Math.max(left - bytes, 0));
    const progress = (this.#done += Math.min(bytes, left)) / this.#total;
    if (progress >= this.#shown + STEP)
      notice.set({ text: this.#text, progress: (this.#shown = progress) });
  }
}
