// A chat in a page's own store, whose server sends an answer again, or the rest of it.

import assert from "node:assert/strict";
import { test } from "node:test";
import { storeFor, streamOf, text, withEachVersion } from "./chats.js";

const [start, finish] = [{ type: "start", messageId: "answer" }, { type: "finish" }];
const step = { type: "start-step" };
const call = { type: "tool-input-available", toolCallId: "call", toolName: "clock", input: {} };
const broken = (...chunks) => [start, ...chunks, new TypeError("network error")];
const begun = (id, delta) => text(id, delta).slice(0, 2);

function server(resumeStreamIsReplay, answers, resumed) {
  return {
    resumeStreamIsReplay,
    sendMessages: async () => streamOf(answers.shift()),
    reconnectToStream: async () => streamOf(resumed),
  };
}

await withEachVersion(({ page, reloaded }) => {
  /** Checks what a resumed stream leaves, in the page that lost it and in one that has loaded since. */
  const check = (name, makeServer, expected, prepare = (chat) => chat.sendMessage({ text: "?" })) =>
    test(name, async (t) => {
      for (const reloads of [false, true]) {
        const [store, inner, calls] = [await storeFor(t), makeServer(), []];
        const open = () => page(store, inner, { onToolCall: (one) => void calls.push(one) });
        let chat = await open();
        await prepare(chat);
        const called = calls.length;
        if (reloads) chat = await open();
        await chat.resumeStream();
        assert.deepEqual(
          [chat.error, chat.line(), await reloaded(store), calls.length],
          [undefined, expected, expected, called],
        );
        assert.deepEqual(await store.session("chat").branches(), []);
      }
    });

  const story = () => [broken(...begun("t", "Once upon"))];
  for (const isReplay of [false, undefined])
    for (const [name, rest] of Object.entries({
      "the open text": text("t", " a time").slice(1),
      "a new text": text("u", " a time"),
    }))
      for (const opening of [[start], []])
        check(
          `it goes on with ${name}, with ${opening.length} starts and the flag ${isReplay}`,
          () => server(isReplay, story(), [...opening, ...rest, finish]),
          "? | Once upon a time",
        );

  check(
    "a continuation that repeats a word is still added",
    () => server(false, story(), [start, ...text("u", "Once"), finish]),
    "? | Once uponOnce",
  );

  check(
    "a replay takes the place of the partial answer",
    () => server(true, story(), [start, ...text("t", "Once upon a time"), finish]),
    "? | Once upon a time",
  );

  test("an answer with another ID is another message", async (t) => {
    const other = [{ ...start, messageId: "b" }, ...text("t", "Once"), finish];
    const store = await storeFor(t);
    const chat = await page(store, server(true, story(), other));
    await chat.sendMessage({ text: "?" });
    await chat.resumeStream();
    assert.deepEqual([chat.messages.length, await reloaded(store)], [3, "? | Once upon… | Once"]);
  });

  const withResult = async (chat) => {
    await chat.sendMessage({ text: "?" });
    await chat.addToolOutput({ tool: "clock", toolCallId: "call", output: "noon" });
    await chat.sendMessage();
  };
  for (const [name, second] of Object.entries({
    "was begun": broken(step, ...begun("t", "It is")),
    "had not begun": [new TypeError("network error")],
  }))
    check(
      `a replay of a second step that ${name} leaves the first, and runs no tool again`,
      () =>
        server(
          true,
          [[start, step, call, finish], second],
          [start, step, ...text("t", "It is noon."), finish],
        ),
      "? | [noon]It is noon.",
      withResult,
    );

  test("a replay that breaks off earlier takes nothing away", async (t) => {
    const store = await storeFor(t);
    const chat = await page(store, server(true, story(), broken(...begun("t", "Once"))));
    await chat.sendMessage({ text: "?" });
    await chat.resumeStream();
    assert.equal(await reloaded(store), "? | Once upon…");
  });

  test("a replay that turns out to differ keeps the partial answer as an alternative", async (t) => {
    const store = await storeFor(t);
    const replay = [start, ...begun("t", "Once"), ...text("t", " more").slice(1), finish];
    const chat = await page(store, server(true, story(), replay));
    await chat.sendMessage({ text: "?" });
    await chat.resumeStream();
    assert.equal(await reloaded(store), "? | Once more");
    await chat.own.switchTo("chat", (await store.session("chat").branches())[0].id);
    assert.equal(await reloaded(store), "? | Once upon…");
  });

  test("an answer that is cut short ends with a reason that both versions define", async (t) => {
    const ends = [];
    const onFinish = ({ finishReason }) => ends.push(finishReason);
    const inner = server(true, [[start, ...begun("t", "Once")]]);
    const chat = await page(await storeFor(t), inner, { onFinish });
    await chat.sendMessage({ text: "?" });
    assert.deepEqual([ends, chat.line()], [["other"], "? | Once…"]);
  });
});
