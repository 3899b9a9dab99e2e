/** How many arguments a call is sure to take. */
const MOST_ARGUMENTS = 8192;

export function fromBase64(text: string): Uint8Array<ArrayBuffer> {
  const characters = atob(text);
  return new Uint8Array(characters.length).map((_, at) => characters.charCodeAt(at));
}

export function toBase64(bytes: Uint8Array): string {
  let characters = "";
  for (let at = 0; at < bytes.length; at += MOST_ARGUMENTS)
    characters += String.fromCharCode(...bytes.subarray(at, at + MOST_ARGUMENTS));
  return btoa(characters);
}
