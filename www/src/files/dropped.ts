// The files that the user dropped or chose, with those in any folders.

export interface Dropped {
  file: File;
  /** The name of its folder, if a folder was dropped. Such a file is taken only if it is a known program's. */
  folder: string | undefined;
}

/** Other files in a folder are not opened. */
const MAY_BE_A_LOG = /\.(jsonl|json|zip|snapshot)$/i;

export function chosenIn(files: FileList): Dropped[] {
  const chosen = Array.from(files, (file) => ({
    file,
    folder: file.webkitRelativePath.split("/").at(-2),
  }));
  return chosen.filter(({ file, folder }) => folder === undefined || MAY_BE_A_LOG.test(file.name));
}

/** It must be called within the event, after which `items` is empty. */
export async function droppedIn(items: DataTransferItemList): Promise<Dropped[]> {
  const found = Array.from(items, async (item): Promise<Dropped[]> => {
    const [entry, file] = [item.webkitGetAsEntry(), item.getAsFile()];
    if (entry?.isDirectory) return inFolder(entry as FileSystemDirectoryEntry);
    return file ? [{ file, folder: undefined }] : [];
  });
  return (await Promise.all(found)).flat();
}

async function inFolder(folder: FileSystemDirectoryEntry): Promise<Dropped[]> {
  const [reader, found] = [folder.createReader(), [] as Dropped[][]];
  for (;;) {
    const entries = await new Promise<FileSystemEntry[]>((resolve, reject) =>
      reader.readEntries(resolve, reject),
    );
    if (entries.length === 0) return found.flat();
    for (const entry of entries) {
      if (entry.isDirectory) found.push(await inFolder(entry as FileSystemDirectoryEntry));
      else if (MAY_BE_A_LOG.test(entry.name))
        found.push([{ file: await fileOf(entry), folder: folder.name }]);
    }
  }
}

function fileOf(entry: FileSystemEntry): Promise<File> {
  return new Promise((resolve, reject) => (entry as FileSystemFileEntry).file(resolve, reject));
}
