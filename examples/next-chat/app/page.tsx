import { revalidatePath } from "next/cache";
import { cookies } from "next/headers";
import { storeOf, USER } from "./store";

const chatOf = async (user: string) => (await storeOf(user)).session("chat");

async function send(form: FormData) {
  "use server";
  const [text, jar] = [form.get("text"), await cookies()];
  if (typeof text !== "string") return;
  const user = jar.get(USER)?.value ?? crypto.randomUUID();
  jar.set(USER, user, { httpOnly: true, sameSite: "lax", maxAge: 365 * 24 * 3600 });

  const chat = await chatOf(user);
  const { seq } = await chat.append({ role: "user", text }, { turn: true });
  // A model's answer would go here, with `chat.tail({ turns })` as its context.
  await chat.append({ role: "assistant", text: `That was message ${Math.ceil(seq / 2)}.` });
  revalidatePath("/");
}

export default async function Page() {
  const user = (await cookies()).get(USER)?.value;
  const records = user ? (await (await chatOf(user)).tail({ turns: 25 })).records : [];
  return (
    <main>
      <ul>
        {records.map(({ cursor, event }) => (
          <li key={cursor}>{`${event.role}: ${event.text}`}</li>
        ))}
      </ul>
      <form action={send}>
        <input name="text" aria-label="Message" required autoFocus />
        <button>Send</button>
      </form>
    </main>
  );
}
