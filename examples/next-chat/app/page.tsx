import { generateId } from "ai";
import { redirect } from "next/navigation";
import { connection } from "next/server";

/** A chat has an ID from the start, and is stored with its first message. */
export default async function NewChat() {
  await connection();
  redirect(`/chat/${generateId()}`);
}
