// A chat in a page's own store: its tools, alternatives, pages, files and totals.

import assert from "node:assert/strict";
import { test } from "node:test";
import {
  gate,
  lineOf,
  message,
  storeFor,
  streamOf,
  syncWith,
  text,
  turnsOf,
  withEachVersion,
} from "./chats.js";
import { eventually } from "./consumer.js";

const offline = { sendMessages: () => Promise.reject(new TypeError("network error")) };
const eventsIn = async (store) =>
  (await store.session("chat").read()).records.map(({ event }) => event);
const placesIn = (chat) =>
  Object.values(chat.watched?.alternatives ?? {}).map((one) => `${one.position}/${one.count}`);

await withEachVersion(({ sdk, agent, page, reloaded }) => {
  test("an approval that the user ignores is denied, also one that release 1.0.0 left open", async (t) => {
    const store = await storeFor(t);
    const chat = await page(store, agent({ call: "pay" }, "Fine."));
    await chat.sendMessage({ text: "Pay" });
    const [, open] = await eventsIn(store);
    await chat.sendMessage({ text: "Never mind" });
    assert.equal(await reloaded(store), "Pay | [output-denied] | Never mind | Fine.");

    await store.session("chat").replace([turnsOf(1)[0][0], open, ...turnsOf(2)[1]]);
    const later = await page(store, agent("Hello."));
    await later.sendMessage({ text: "Hello?" });
    assert.deepEqual([later.error, later.lastMessage.parts.at(-1).text], [undefined, "Hello."]);
  });

  test("a result or an approval that isn't sent yet survives a reload", async (t) => {
    const store = await storeFor(t);
    const chat = await page(store, agent({ call: "clock" }, { call: "pay" }));
    chat.watch(t);
    await chat.sendMessage({ text: "Time?" });
    await chat.addToolOutput({ tool: "clock", toolCallId: "call", output: "noon" });
    await eventually(() => reloaded(store), "Time? | [noon]");
    await chat.sendMessage({ text: "Pay" });
    const { id } = chat.lastMessage.parts.at(-1).approval;
    await chat.addToolApprovalResponse({ id, approved: true });
    await eventually(() => reloaded(store), "Time? | [noon] | Pay | [approval-responded]");
    await (await page(store, agent("Done."))).sendMessage();
    assert.equal(await reloaded(store), "Time? | [noon] | Pay | [paid]Done.");
  });

  test("a save can't lose a message or a change that its page never had", async (t) => {
    const store = await storeFor(t);
    const old = await page(store, agent("1", "3"));
    await old.sendMessage({ text: "One" });
    await (await page(store, agent("2"))).sendMessage({ text: "Two" });
    const conflict = { code: "Conflict" };
    await assert.rejects(old.own.save("chat", old.messages.slice(0, 1)), conflict);
    await old.sendMessage({ text: "Three" });
    await assert.rejects(old.own.save("chat", old.messages), conflict);

    const [left, right] = [await page(store), await page(store)];
    const renamed = (chat, to) => chat.messages.with(0, message(chat.messages[0].id, "user", to));
    await left.own.save("chat", renamed(left, "Uno"));
    await assert.rejects(right.own.save("chat", renamed(right, "Eins")), conflict);
    await left.own.save("chat", renamed(left, "Un").slice(0, 2));
    assert.equal(await reloaded(store), "Un | 1");
  });

  test("a save marks each turn, and leaves the turns that its page didn't load", async (t) => {
    const store = await storeFor(t);
    await (await page(store)).own.save("chat", turnsOf(3).flat());
    const { records } = await store.session("chat").read();
    assert.deepEqual(
      records.map(({ turn }) => turn),
      Array(3).fill([true, undefined]).flat(),
    );
    const chat = await page(store, agent(), { turns: 1 });
    await chat.own.save("chat", chat.messages.slice(0, 1));
    assert.equal(await reloaded(store), "q0 | a0 | q1 | a1 | q2");
  });

  test("a save leaves the older turns that an earlier view of the chat had loaded", async (t) => {
    const store = await storeFor(t);
    await store.session("chat").update({ turns: turnsOf(4) });
    const { own } = await page(store);
    await own.save("chat", (await own.messages("chat", { turns: 2 })).slice(0, -1));
    assert.equal(await reloaded(store), "q0 | a0 | q1 | a1 | q2 | a2 | q3");
  });

  test("a page that is out of date can't go on with an answer that a question has followed", async (t) => {
    const store = await storeFor(t);
    const old = await page(store, agent("1", "more"));
    await old.sendMessage({ text: "One" });
    await (await page(store, agent("2"))).sendMessage({ text: "Two" });
    await old.sendMessage();
    assert.deepEqual([old.error.code, await reloaded(store)], ["Conflict", "One | 1 | Two | 2"]);
  });

  test("an approval of a call in an interrupted answer is stored, and waiting for it renders nothing", async (t) => {
    const store = await storeFor(t);
    const call = { type: "tool-input-available", toolCallId: "c", toolName: "pay", input: {} };
    const ask = { type: "tool-approval-request", toolCallId: "c", approvalId: "a" };
    const inner = { sendMessages: async () => streamOf([call, ask, gate()]) };
    void (await page(store, inner)).sendMessage({ text: "Pay" });
    await eventually(() => reloaded(store), "Pay | [approval-requested]");
    await store.close();
    const chat = await page(store);
    let [looks, updates] = [0, 0];
    const setMessages = (update) => (looks++, (chat.messages = update(chat.messages)), updates++);
    t.after(chat.own.watch("chat", setMessages));
    await eventually(() => looks - updates >= 2, true);
    await chat.addToolApprovalResponse({ id: "a", approved: false });
    await eventually(() => reloaded(store), "Pay | [approval-responded]…");
  });

  test("a record that an app appends during a regeneration doesn't keep the old answer live", async (t) => {
    const [store, rest] = [await storeFor(t), gate()];
    const chat = await page(store, agent("first", [...text("t", "second"), rest]));
    await chat.sendMessage({ text: "A poem" });
    const regenerated = chat.regenerate();
    await eventually(chat.line, "A poem | second");
    await store.session("chat").append({ note: 1 });
    rest.open();
    await regenerated;
    assert.equal(await reloaded(store), "A poem | second");
  });

  test("records that are no messages are passed over, and stay through a rewrite", async (t) => {
    const store = await storeFor(t);
    const others = [{ type: "status" }, "a note", null, { id: "x", role: "user", parts: [null] }];
    const [question, answer] = turnsOf(1)[0];
    await store.session("chat").appendAll([others[0], question, ...others.slice(1), answer]);
    const inner = agent("a1");
    const chat = await page(store, inner);
    assert.deepEqual(chat.messages, [question, answer]);
    const changed = message("q0", "user", "changed");
    await chat.own.save("chat", [changed]);
    assert.deepEqual(await eventsIn(store), [others[0], changed, ...others.slice(1)]);
    await chat.sendMessage({ text: "q1" });
    assert.equal(lineOf(inner.asked[0]), "changed | q1");
  });

  test("regenerating and editing keep alternatives, which a page can switch between", async (t) => {
    const store = await storeFor(t);
    const chat = await page(store, agent("first", "second", "third", "more", "other"));
    chat.watch(t);
    await chat.sendMessage({ text: "A poem" });
    await chat.regenerate();
    await chat.regenerate();
    await eventually(() => placesIn(chat), ["3/3"]);
    const go = async (at, way, line, places) => {
      await chat.own.switchTo("chat", chat.watched.alternatives[chat.messages[at].id][way]);
      await eventually(() => [chat.line(), placesIn(chat)], [line, places]);
    };
    await go(1, "previous", "A poem | second", ["2/3"]);
    await chat.sendMessage({ text: "More" });
    await chat.sendMessage({ text: "Other", messageId: chat.messages[2].id });
    await eventually(() => placesIn(chat), ["2/3", "2/2"]);
    await go(1, "previous", "A poem | first", ["1/3"]);
    await go(1, "next", "A poem | second | Other | other", ["2/3", "2/2"]);
    await go(2, "previous", "A poem | second | More | more", ["2/3", "1/2"]);
  });

  test("a regeneration that fails leaves the answer where it was", async (t) => {
    const store = await storeFor(t);
    await (await page(store, agent("first"))).sendMessage({ text: "A poem" });
    const chat = await page(store, offline);
    chat.watch(t);
    await chat.regenerate();
    assert.equal(chat.status, "error");
    await eventually(chat.line, "A poem | first");
    assert.deepEqual(await store.session("chat").branches(), []);
  });

  test("a regeneration whose page dies is an alternative to the answer", async (t) => {
    const store = await storeFor(t);
    const inner = agent("first", [...text("t", "sec").slice(0, 2), gate()]);
    const dying = await page(store, inner);
    await dying.sendMessage({ text: "A poem" });
    void dying.regenerate();
    await eventually(() => reloaded(store), "A poem | sec");
    assert.equal(lineOf(inner.asked[1]), "A poem");
    await store.close();
    const chat = await page(store);
    chat.watch(t);
    await eventually(() => [chat.line(), placesIn(chat)], ["A poem | sec…", ["2/2"]]);
    await chat.own.switchTo("chat", chat.watched.alternatives[chat.lastMessage.id].previous);
    await eventually(() => [chat.line(), placesIn(chat)], ["A poem | first", ["1/2"]]);
  });

  test("a long chat opens with its last turns, and pages backward", async (t) => {
    const store = await storeFor(t);
    // Release 1.0.0 marked only the first turn of a save.
    await store.session("chat").appendAll(turnsOf(25).flat(), { turn: true });
    const chat = await page(store, agent("a25"), { turns: 10 });
    chat.watch(t, { turns: 10 });
    const shown = () => [chat.messages[0].id, chat.messages.length, chat.watched?.hasOlder];
    await eventually(shown, ["q15", 20, true]);
    await chat.sendMessage({ text: "q25" });
    await eventually(() => [chat.watched.isAnswering, chat.watched.title], [false, "q0"]);
    chat.watched.loadOlder();
    chat.watched.loadOlder();
    await eventually(shown, ["q5", 42, true]);
    chat.watched.loadOlder();
    await eventually(shown, ["q0", 52, false]);
  });

  test("opening and sending read as much at 20,000 messages as at 200", async (t) => {
    const cost = async (turns) => {
      const store = await storeFor(t);
      await store.session("chat").update({ turns: turnsOf(turns) });
      await (await page(store, agent("a"), { turns: 5, window: 5 })).sendMessage({ text: "q" });
      let records = 0;
      const counted = (session) => {
        const count = (page) => ((records += page.records.length), page);
        const [read, tail] = ["read", "tail"].map(
          (name) => (options) => session[name](options).then(count),
        );
        return { ...session, read, tail, stream: assert.fail };
      };
      const inner = agent("b", "c");
      const counting = { session: (id) => counted(store.session(id)) };
      const chat = await page(counting, inner, { turns: 5, window: 5 });
      await chat.sendMessage({ text: "r" });
      await chat.regenerate();
      return [records, chat.error, inner.asked.map(({ length }) => length)];
    };
    const [short, long] = [await cost(100), await cost(10_000)];
    assert.deepEqual(long, short);
    assert.deepEqual(short.slice(1), [undefined, [9, 9]]);
    assert.ok(short[0] > 0 && short[0] < 200, `it read ${short[0]} records`);
  });

  test("a summary shortens the model's context, and the history stays", async (t) => {
    const store = await storeFor(t);
    await store.session("chat").update({ turns: turnsOf(4) });
    const said = (messages) => lineOf(messages).replace(/A summary.*\n\n/, "");
    const inner = agent("a4", "a5", "a6", "a7", "b1");
    const summarize = (messages) => `(${said(messages).replaceAll(" | ", " ")})`;
    const chat = await page(store, inner, { window: 4, summarize });
    for (const n of [4, 5, 6, 7]) await chat.sendMessage({ text: `q${n}` });
    assert.equal(chat.messages.length, 16);
    assert.equal(await reloaded(store), chat.line());
    await chat.sendMessage({ text: "edited", messageId: "q1" });
    const first = "(q0 a0 q1 a1 q2 a2)";
    assert.deepEqual(inner.asked.map(said), [
      `${first} | q3 | a3 | q4`,
      `${first} | q3 | a3 | q4 | a4 | q5`,
      `${first} | q3 | a3 | q4 | a4 | q5 | a5 | q6`,
      `(${first} q3 a3 q4 a4 q5 a5) | q6 | a6 | q7`,
      "q0 | a0 | edited",
    ]);
  });

  test("files are attachments if a program asks, and data URLs for the page and the model", async (t) => {
    const file = { type: "file", mediaType: "image/png", url: "data:image/png;base64,AQID" };
    for (const attachments of [undefined, true]) {
      const [store, inner] = [await storeFor(t), agent("1", "2")];
      const chat = await page(store, inner, { attachments });
      for (const filename of ["a.png", "b.png"])
        await chat.sendMessage({ files: [{ ...file, filename }] });
      const [session, again] = [store.session("chat"), await page(store, agent(), { attachments })];
      const { cursor, title } = await session.info();
      await again.own.save("chat", again.messages);
      assert.deepEqual([title, (await session.info()).cursor], ["a.png", cursor]);
      const urlsIn = (messages) => messages.flatMap(({ parts }) => parts[0].url ?? []);
      for (const messages of [inner.asked[1], again.messages])
        assert.deepEqual(urlsIn(messages), [file.url, file.url]);
      const stored = (await session.attachments()).map(({ hash }) => `attachment:${hash}`);
      assert.equal(stored.length, attachments ? 1 : 0);
      assert.deepEqual(urlsIn(await eventsIn(store)), Array(2).fill(stored[0] ?? file.url));
    }
  });

  test("a chat has a title that its user may change, and a total of all its answers", async (t) => {
    const store = await storeFor(t);
    const session = store.session("chat");
    const chat = await page(store, agent("1", "2", "3"));
    await chat.sendMessage({ text: ` Two\nlines ${"😀".repeat(100)}` });
    assert.equal((await session.info()).title, `Two lines ${"😀".repeat(69)}…`);
    await session.update({ info: { title: "Mine" } });
    await chat.regenerate();
    const usage = async () => sdk.usageOf(await session.info());
    assert.deepEqual(await usage(), { inputTokens: 20, outputTokens: 2, totalTokens: 22 });
    // A chat of release 1.0.0 has no total.
    await session.update({ info: { custom: { "ai:usage": null } } });
    await chat.sendMessage({ text: "More" });
    assert.deepEqual([(await session.info()).title, (await usage()).totalTokens], ["Mine", 22]);
  });

  test("after two devices have parted, each has the hub's history, and its own as an alternative", async (t) => {
    const [hub, phone] = [await storeFor(t), await storeFor(t)];
    await (await page(phone, agent("shared"))).sendMessage({ text: "One" });
    await syncWith(hub, phone);
    await (await page(hub, agent("h"))).sendMessage({ text: "Hub" });
    const dying = await page(phone, agent([...text("t", "pho").slice(0, 2), gate()]));
    void dying.sendMessage({ text: "Phone" });
    await eventually(() => reloaded(phone), "One | shared | Phone | pho");
    await phone.close();
    await syncWith(hub, phone);

    const chat = await page(phone, agent("l"));
    chat.watch(t);
    await eventually(() => [chat.line(), placesIn(chat)], ["One | shared | Hub | h", ["1/2"]]);
    await chat.sendMessage({ text: "Later" });
    await syncWith(hub, phone);
    assert.equal(await reloaded(hub), "One | shared | Hub | h | Later | l");
    const [{ id }] = await hub.session("chat").branches();
    await (await page(hub)).own.switchTo("chat", id);
    assert.equal(await reloaded(hub), "One | shared | Phone | pho…");
  });

  test("options that make no sense are refused", async (t) => {
    const store = await storeFor(t);
    for (const options of [{ window: 0 }, { window: 1.5 }, { summarize: String }, { turns: -1 }])
      await assert.rejects(page(store, agent(), options), { code: "InvalidArgument" });
  });
});
