import { openStore } from "logkeel";

/** Appends and reads, with something from each part of the wasm. Each run adds to the last one's. */
export async function use(name, store = openStore(name)) {
  const chat = (await store).session("chat");
  await chat.append("asked");
  await (await chat.startDraft()).commit(["answered"]);
  const { value: hit } = await chat.search("answered").next();
  const { records } = await chat.read();
  return `${records.map(({ event }) => event)} (found at ${hit.seq})`;
}
