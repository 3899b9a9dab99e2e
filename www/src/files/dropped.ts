// The files that the user dropped or chose, with those in any folders.

export interface Dropped {
  file: File;
  /** The name of its folder, if a folder was dropped. Such a file is taken only if it is a known program's. */
  folder: string | undefined;
}

/** Other files in a folder are not opened. */
const MAY_BE_A_LOG = /\.(jsonl|jsonl\.zst|json|zip|snapshot)$/i;

export function chosenIn(files: FileList): Dropped[] {
  const chosen = Array.from(files, (file) => ({
    file,
    folder: file.webkitRelativePath.split("/").at(-2),
  }));
  return chosen.filter(({ file, folder }) => folder === undefined || MAY_BE_A_LOG.test(file.name));
}

/** It must be called within the event, after which `items` is empty. It also gives the names of what it can't read. */
export async function droppedIn(
  items: DataTransferItemList,
): Promise<[Dropped[], unreadable: string[]]> {
  const [found, unreadable] = [[] as Dropped[], [] as string[]];
  async function add(entry: FileSystemEntry, folder?: string): Promise<void> {
    try {
      if (entry.isDirectory)
        for await (const inner of entriesIn(entry)) await add(inner, entry.name);
      else if (MAY_BE_A_LOG.test(entry.name)) found.push({ file: await fileOf(entry), folder });
    } catch {
      unreadable.push(entry.name);
    }
  }
  for (const [entry, file] of Array.from(
    items,
    (item) => [item.webkitGetAsEntry(), item.getAsFile()] as const,
  )) {
    if (entry?.isDirectory) await add(entry);
    else if (file) found.push({ file, folder: undefined });
  }
  return [found, unreadable];
}

async function* entriesIn(folder: FileSystemEntry): AsyncGenerator<FileSystemEntry> {
  const reader = (folder as FileSystemDirectoryEntry).createReader();
  for (;;) {
    const entries = await new Promise<FileSystemEntry[]>((resolve, reject) =>
      reader.readEntries(resolve, reject),
    );
    if (entries.length === 0) return;
    yield* entries;
  }
}

function fileOf(entry: FileSystemEntry): Promise<File> {
  return new Promise((resolve, reject) => (entry as FileSystemFileEntry).file(resolve, reject));
}
