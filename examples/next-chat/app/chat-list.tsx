import Link from "next/link";
import { redirect } from "next/navigation";
import { userStore } from "./store";

async function remove(id: string) {
  "use server";
  await (await userStore())?.session(id).delete();
  redirect("/");
}

export async function ChatList() {
  const chats = (await (await userStore())?.list({ limit: 100 }))?.items ?? [];
  return (
    <nav aria-label="Chats">
      <Link href="/" prefetch={false} className="new">
        New chat
      </Link>
      <ul>
        {chats.map(({ id, title }) => (
          <li key={id}>
            <Link href={`/chat/${id}`} prefetch={false}>
              {title ?? "Untitled"}
            </Link>
            <details>
              <summary aria-label={`More for ${title ?? "Untitled"}`}>⋯</summary>
              <form action={remove.bind(null, id)}>
                <button>Delete</button>
              </form>
            </details>
          </li>
        ))}
      </ul>
    </nav>
  );
}
