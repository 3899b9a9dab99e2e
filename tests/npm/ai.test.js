/* global transport, shown, stored, load, watch, prompts, inner, script */

import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { browserFor } from "../browser/browser.js";
import { eventually, framework } from "./consumer.js";

const shows = (page, ...lines) => eventually(() => page.evaluate(() => shown()), lines);
const keeps = (page, ...lines) => eventually(() => page.evaluate(() => stored()), lines);

const text = (delta) => [
  { type: "text-start", id: "t" },
  { type: "text-delta", id: "t", delta },
  { type: "text-end", id: "t" },
];

/** Sends a message, and has the model begin its answer. */
const ask = (page, text, start) =>
  page.evaluate(
    ([text, start]) => {
      window.asked = chat.sendMessage(typeof text === "string" ? { text } : text);
      return start && model.say(start);
    },
    [text, start],
  );

const finish = (page) => page.evaluate(() => model.end().then(() => window.asked));

async function exchange(page, text, answer) {
  await ask(page, text, answer);
  await finish(page);
}

/** Resolves once a partial answer would survive a reload. */
const drafted = (page, text) =>
  eventually(
    () =>
      page.evaluate(
        async (text) => JSON.stringify(await (await store).session("chat").draft()).includes(text),
        text,
      ),
    true,
  );

for (const [version, name] of [
  [6, "ai6"],
  [7, "ai"],
]) {
  const open = await framework("ai.js", { alias: name === "ai" ? {} : { ai: name } });

  describe(`the AI SDK ${version}`, () => {
    test("bytes that a tool gives come back as bytes", async (t) => {
      const browser = await browserFor(t);
      const page = await open(browser);
      await page.evaluate(() => {
        const output = { image: new Uint8Array([1, 2]) };
        const part = {
          type: "tool-draw",
          toolCallId: "1",
          state: "output-available",
          input: {},
          output,
        };
        return transport.save("chat", [{ id: "a", role: "assistant", parts: [part] }]);
      });
      await open(browser, page);
      const image = await page.evaluate(
        async () => (await transport.messages("chat"))[0].parts[0].output.image,
      );
      assert.deepEqual(image, new Uint8Array([1, 2]));
    });

    test("the log has the chat's own messages, a turn for each question", async (t) => {
      const page = await open(await browserFor(t));
      await exchange(page, "Hi", "Hello");
      await ask(page, "Weather?");
      await page.evaluate(() => model.call("weather").then(() => model.say("Sunny.")));
      await finish(page);
      const [messages, records, draft] = await page.evaluate(async () => {
        const session = (await store).session("chat");
        return [
          JSON.parse(JSON.stringify(chat.messages)),
          (await session.read()).records,
          await session.draft(),
        ];
      });
      assert.deepEqual(
        records.map(({ event }) => event),
        messages,
      );
      assert.deepEqual(
        [records.map(({ turn }) => turn), draft],
        [[true, undefined, true, undefined], null],
      );
      await shows(
        page,
        "user: Hi",
        "assistant: Hello",
        "user: Weather?",
        "assistant: [tool-weather sunny in Oslo]Sunny.",
      );
    });

    test("a reload in mid-answer keeps the question and the partial answer, and the chat goes on", async (t) => {
      const browser = await browserFor(t);
      const page = await open(browser);
      await ask(page, "A story", "Once upon");
      await drafted(page, "Once upon");
      await open(browser, page);
      const partial = ["user: A story", "assistant: Once upon (interrupted)"];
      await eventually(() => page.evaluate(() => load().then(shown)), partial);
      await exchange(page, "Go on", "a time");
      await keeps(page, ...partial, "user: Go on", "assistant: a time");
      assert.match(JSON.stringify(await page.evaluate(() => prompts)), /Once upon/);
    });

    test("an interrupted answer can be continued in place", async (t) => {
      const browser = await browserFor(t);
      const page = await open(browser);
      await ask(page, "A story", "Once upon");
      await drafted(page, "Once upon");
      await open(browser, page);
      await page.evaluate(() => void watch());
      await shows(page, "user: A story", "assistant: Once upon (interrupted)");
      await exchange(page, undefined, " a time");
      await shows(page, "user: A story", "assistant: Once upon a time");
      await keeps(page, "user: A story", "assistant: Once upon a time");
    });

    test("a tool call that a reload cut off doesn't block the next question", async (t) => {
      const browser = await browserFor(t);
      const page = await open(browser);
      await ask(page, "Slowly");
      await page.evaluate(() => model.call("slow"));
      await drafted(page, "tool-input-available");
      await open(browser, page);
      const partial = ["user: Slowly", "assistant: [tool-slow output-error] (interrupted)"];
      await eventually(() => page.evaluate(() => load().then(shown)), partial);
      await exchange(page, "Never mind", "Fine");
      await keeps(page, ...partial, "user: Never mind", "assistant: Fine");
    });

    test("a second tab watches the answer live, and sees its writer die", async (t) => {
      const browser = await browserFor(t);
      const [page, other] = [await open(browser), await open(browser)];
      await other.evaluate(() => void watch());
      await ask(page, "Hi", "Hel");
      await shows(other, "user: Hi", "assistant: Hel");
      await page.evaluate(() => model.say("lo"));
      await finish(page);
      await ask(page, "More", "Well");
      await shows(other, "user: Hi", "assistant: Hello", "user: More", "assistant: Well");
      await page.close();
      await shows(
        other,
        "user: Hi",
        "assistant: Hello",
        "user: More",
        "assistant: Well (interrupted)",
      );
    });

    test("an answer that the wrapped transport resumes replaces the interrupted one", async (t) => {
      const browser = await browserFor(t);
      const page = await open(browser);
      await ask(page, "A story", "Once");
      await drafted(page, "Once");
      await open(browser, page);
      await eventually(
        () => page.evaluate(() => load().then(shown)),
        ["user: A story", "assistant: Once (interrupted)"],
      );
      await page.evaluate(
        (chunks) => {
          script(chunks, "reconnectToStream").close();
          return chat.resumeStream();
        },
        [{ type: "start" }, ...text("Once upon a time")],
      );
      for (const check of [shows, keeps])
        await check(page, "user: A story", "assistant: Once upon a time");
    });

    test("regenerating and editing rewind the log, in a watching tab too", async (t) => {
      const browser = await browserFor(t);
      const [page, other] = [await open(browser), await open(browser)];
      await Promise.all([page, other].map((tab) => tab.evaluate(() => void watch())));
      await exchange(page, "One", "1");
      await exchange(page, "Two", "2");
      await page.evaluate(() => Promise.all([chat.regenerate(), model.say("II").then(model.end)]));
      await keeps(page, "user: One", "assistant: 1", "user: Two", "assistant: II");
      await exchange(
        page,
        { text: "Uno", messageId: await page.evaluate(() => chat.messages[0].id) },
        "I",
      );
      for (const check of [shows, keeps])
        for (const tab of [page, other]) await check(tab, "user: Uno", "assistant: I");
    });

    test("the result of a tool that the page runs joins its message", async (t) => {
      const page = await open(await browserFor(t));
      await page.evaluate(() => void watch());
      await ask(page, "Time?");
      await page.evaluate(async () => {
        await model.call("clock").then(() => window.asked);
        await chat.addToolOutput({ tool: "clock", toolCallId: "clock-1", output: "noon" });
      });
      await exchange(page, undefined, "It is noon.");
      await keeps(page, "user: Time?", "assistant: [tool-clock noon]It is noon.");
    });

    test("a stop or an error keeps the partial answer, and a failed request the question", async (t) => {
      const page = await open(await browserFor(t));
      await ask(page, "One", "Sto");
      await shows(page, "user: One", "assistant: Sto");
      await page.evaluate(() => chat.stop().then(model.forget));
      await ask(page, "Two", "Fai");
      await page.evaluate(() => model.fail().then(() => window.asked));
      assert.equal(await page.evaluate(() => chat.status), "error");
      await page.evaluate(() => {
        inner.sendMessages = () => Promise.reject(new Error("offline"));
        return chat.sendMessage({ text: "Three" });
      });
      assert.equal(await page.evaluate(() => chat.error.message), "offline");
      const answers = ["assistant: Sto (interrupted)", "assistant: Fai (interrupted)"];
      await keeps(page, "user: One", answers[0], "user: Two", answers[1], "user: Three");
    });

    test("a refused message stays in its tab, and one from a tab that never loaded drops nothing", async (t) => {
      const browser = await browserFor(t);
      const [page, other, blank] = [await open(browser), await open(browser), await open(browser)];
      await ask(page, "Hi", "Hello");
      assert.equal(
        await other.evaluate(() => chat.sendMessage({ text: "Me" }).then(() => chat.error.code)),
        "Busy",
      );
      await other.evaluate(() => void watch());
      await finish(page);
      await shows(other, "user: Hi", "assistant: Hello", "user: Me");
      await exchange(blank, "Late", "Yes");
      const all = ["user: Hi", "assistant: Hello", "user: Late", "assistant: Yes"];
      assert.equal(
        await page.evaluate(() => chat.regenerate().then(() => chat.error.code)),
        "Conflict",
      );
      await keeps(page, ...all);
    });

    test("what is saved away or trimmed doesn't come back with the next question", async (t) => {
      const page = await open(await browserFor(t));
      await page.evaluate(() => {
        chat.messages = [
          new Proxy({ id: "s", role: "assistant", parts: [{ type: "text", text: "Ask" }] }, {}),
        ];
        watch();
      });
      await exchange(page, "One", "1");
      await exchange(page, "Two", "2");
      await keeps(page, "assistant: Ask", "user: One", "assistant: 1", "user: Two", "assistant: 2");
      await page.evaluate(async () => {
        await transport.save("chat", chat.messages.slice(0, -1));
        await (await store).session("chat").trim({ records: 1 });
      });
      await exchange(page, "Three", "3");
      for (const check of [shows, keeps])
        await check(page, "user: Two", "user: Three", "assistant: 3");
    });

    for (const removal of ["delete", "rewind"]) {
      test(`a ${removal} in mid-answer ends that with an error, and leaves nothing`, async (t) => {
        const page = await open(await browserFor(t));
        await ask(page, "Hi", "Hel");
        await drafted(page, "Hel");
        await page.evaluate(async (removal) => (await store).session("chat")[removal](0), removal);
        await finish(page);
        assert.deepEqual(
          await page.evaluate(async () => [chat.status, await transport.messages("chat")]),
          ["error", []],
        );
        await exchange(page, "Again", "Yes");
        await keeps(page, "user: Again", "assistant: Yes");
      });
    }

    test("data before the start of an answer, or a second start, makes no second message", async (t) => {
      const page = await open(await browserFor(t));
      const starts = ["a", "b"].flatMap((messageId) => [
        { type: "start", messageId },
        ...text(messageId),
      ]);
      await page.evaluate(
        (chunks) => {
          script(chunks).close();
          return chat.sendMessage({ text: "Hi" });
        },
        [{ type: "data-note", data: 1 }, ...starts],
      );
      for (const check of [shows, keeps])
        await check(page, "user: Hi", "assistant: [data-note undefined]ab");
    });

    test("a stop keeps a result that the page has, and closes a call that was approved", async (t) => {
      const page = await open(await browserFor(t));
      await page.evaluate(() => {
        watch();
        script([
          { type: "tool-input-available", toolCallId: "c", toolName: "clock", input: { city: "" } },
        ]);
        void chat.sendMessage({ text: "Time?" });
      });
      await shows(page, "user: Time?", "assistant: [tool-clock input-available]");
      await page.evaluate(() =>
        chat.addToolOutput({ tool: "clock", toolCallId: "c", output: "noon" }).then(chat.stop),
      );
      const first = ["user: Time?", "assistant: [tool-clock noon] (interrupted)"];
      await shows(page, ...first);

      await ask(page, "Pay");
      await page.evaluate(async () => {
        await model.call("pay").then(() => window.asked);
        await chat.addToolApprovalResponse({
          id: chat.lastMessage.parts.at(-1).approval.id,
          approved: true,
        });
        void chat.sendMessage();
      });
      await drafted(page, '"start"');
      await page.evaluate(() => chat.stop());
      await exchange(page, "Well?", "Unknown");
      await keeps(
        page,
        ...first,
        "user: Pay",
        "assistant: [tool-pay output-error] (interrupted)",
        "user: Well?",
        "assistant: Unknown",
      );
    });

    test("a page on plain HTTP, which has no Web Locks, can chat and regenerate", async (t) => {
      const browser = await browserFor(t);
      // A loopback address counts as secure, so the browser is made to find it under another name.
      const { url } = browser;
      browser.url = "http://phone.test";
      await browser.context.route(`${browser.url}/**`, async (route) => {
        const own = route.request().url().replace(browser.url, url);
        await route.fulfill({ response: await route.fetch({ url: own }) });
      });
      const page = await open(browser);
      assert.equal(await page.evaluate(() => (watch(), "locks" in navigator)), false);
      await exchange(page, "Hi", "Hello");
      await page.evaluate(() => Promise.all([chat.regenerate(), model.say("Hey").then(model.end)]));
      await ask(page, "More", "Sto");
      await shows(page, "user: Hi", "assistant: Hey", "user: More", "assistant: Sto");
      await page.evaluate(() => chat.stop());
      const all = ["user: Hi", "assistant: Hey", "user: More", "assistant: Sto (interrupted)"];
      await keeps(page, ...all);
      await open(browser, page);
      assert.deepEqual(await page.evaluate(() => load().then(shown)), all);
    });

    test("a tab's old copy of a message doesn't replace the stored one", async (t) => {
      const browser = await browserFor(t);
      const [page, other] = [await open(browser), await open(browser)];
      await ask(page, "Hi", "Hel");
      await eventually(
        () => other.evaluate(() => load().then(shown)),
        ["user: Hi", "assistant: Hel"],
      );
      await page.evaluate(() => model.say("lo"));
      await finish(page);
      await exchange(other, "Bye", "Bye");
      await keeps(page, "user: Hi", "assistant: Hello", "user: Bye", "assistant: Bye");
    });
  });
}
