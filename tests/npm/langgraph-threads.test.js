// Long threads of LangGraph, on files: their order, their size, and pruning them.

import assert from "node:assert/strict";
import { test } from "node:test";
import { inNode, storeFor, syncWith } from "./chats.js";

const graphs = await inNode("langgraph-kit.js");
const { Annotation, DeltaChannel, LogkeelSaver, MessagesAnnotation, START, StateGraph } = graphs;
const config = { configurable: { thread_id: "thread" } };

/** A graph with a saver of its own, which answers each message with `reply(<its text>)`. */
function threadOn(store, reply = (text) => text.toUpperCase(), State = MessagesAnnotation, more) {
  const saver = new LogkeelSaver(store);
  const answer = ({ messages }) => ({
    messages: [{ role: "assistant", content: reply(messages.at(-1).content) }],
    ...more?.(),
  });
  const graph = new StateGraph(State)
    .addNode("answer", answer)
    .addEdge(START, "answer")
    .compile({ checkpointer: saver });
  const textsOf = ({ values }) => values.messages.map(({ content }) => content.trim()).join(" ");
  return {
    graph,
    saver,
    say: (content, from = config) => graph.invoke({ messages: [{ role: "user", content }] }, from),
    said: async (at = config) => textsOf(await graph.getState(at)),
    async history(options) {
      const states = [];
      for await (const state of graph.getStateHistory(config, options))
        states.push({ ...state, said: textsOf(state) });
      return states;
    },
  };
}

const long = (text) => text.padEnd(600);
const sizeOf = async (store) => (await new Response(store.export()).blob()).size;

/** Release 1.0.0 gave its documents no cursor. */
async function asOfFirstRelease(store) {
  const session = store.sessionFromText("thread");
  const documents = (await session.documents()).map(({ name, value }) => [name, { value }]);
  await session.update({ documents: Object.fromEntries(documents) });
}

/** Gives how many bytes of events a new saver reads to load the latest checkpoint, and that checkpoint's size. */
async function costOfLoading(store) {
  let read = 0;
  const count = (page) => {
    for (const { event } of page.records)
      read += (typeof event === "string" ? event : JSON.stringify(event)).length;
    return page;
  };
  const counted = (session) => ({
    ...session,
    read: (options) => session.read(options).then(count),
    async *stream(options) {
      for await (const page of session.stream(options)) yield count(page);
    },
  });
  const sessionFromText = (text) => {
    const session = store.sessionFromText(text);
    return { ...counted(session), raw: counted(session.raw) };
  };
  const { channel_values } = await new LogkeelSaver({ sessionFromText }).get(config);
  return [read, JSON.stringify(channel_values).length];
}

test("order comes from the log, so a clock that steps back hides no turn", async (t) => {
  const store = await storeFor(t);
  const { say, said, history } = threadOn(store);
  await say("one");
  const { now } = Date;
  t.mock.method(Date, "now", () => now() - 60_000);
  await say("two");
  await say("three");
  const all = await history();
  assert.deepEqual([await said(), all[0].said], Array(2).fill("one ONE two TWO three THREE"));
  assert.ok(
    all[0].config.configurable.checkpoint_id < all.at(-1).config.configurable.checkpoint_id,
  );
  const steps = (states) => states.map(({ metadata }) => metadata.step);
  assert.deepEqual(steps(await history({ before: all[2].config })), [4, 3, 2, 1, 0, -1]);

  // That release named the checkpoint with the highest ID as the latest.
  const value = all.at(-3).config.configurable.checkpoint_id;
  await store.sessionFromText("thread").update({ documents: { "langgraph:latest:": { value } } });
  assert.equal(await said(), "one ONE two TWO three THREE");
});

test("a thread takes at most 4 times its conversation, and so does loading it", async (t) => {
  const store = await storeFor(t);
  const { say } = threadOn(store, (text) => text.repeat(20));
  for (let turn = 1; turn <= 60; turn++) {
    await say(`Question ${turn}. `.padEnd(200, "And then? "));
    if (turn !== 15 && turn !== 60) continue;
    const [[read, conversation], stored] = [await costOfLoading(store), await sizeOf(store)];
    t.diagnostic(`${turn} turns: ${conversation} bytes, ${stored} stored, ${read} read`);
    assert.ok(conversation > turn * 4200 && stored <= 4 * conversation && read <= 4 * conversation);
  }
});

test("loading a list doesn't read all that another channel has written beside it", async (t) => {
  const store = await storeFor(t);
  const State = Annotation.Root({ ...MessagesAnnotation.spec, scratch: Annotation() });
  let n = 0;
  const { say } = threadOn(store, long, State, () => ({ scratch: String(n++).padEnd(20_000) }));
  for (let turn = 0; turn < 30; turn++) await say("Hi");
  const [read, size] = await costOfLoading(store);
  assert.ok(read <= 5 * size && read < (await sizeOf(store)) / 4, `it read ${read} for ${size}`);
});

test("every version of a list loads, through forks, replaced items and removed ones", async (t) => {
  const store = await storeFor(t);
  const { graph, say, history } = threadOn(store, (text) => long(text.toUpperCase()));
  for (const text of ["a", "b", "c"]) await say(long(text));
  const fork = (await history()).findLast(({ said }) => said === "a A b B");
  await say("d", fork.config);
  const [first, , third] = (await graph.getState(config)).values.messages;
  await graph.updateState(config, { messages: [{ role: "user", id: third.id, content: "x" }] });
  await graph.updateState(config, { messages: [{ type: "remove", id: first.id, content: "" }] });
  const expected = [
    "A x B d D",
    "a A x B d D",
    "a A b B d D",
    "a A b B d",
    "a A b B",
    "a A b B c C",
  ];
  for (const reader of [history, threadOn(store).history])
    assert.deepEqual(
      (await reader({ limit: 6 })).map(({ said }) => said),
      expected,
    );
  const { records } = await store.sessionFromText("thread").read();
  assert.ok(records.filter(({ event }) => event.type === "items").length > 4);
});

test("pruning keeps the last checkpoints, frees the rest, and another saver goes on", async (t) => {
  const store = await storeFor(t);
  const reply = (text) => long(text.toUpperCase());
  const [own, other] = [threadOn(store, reply), threadOn(store, reply)];
  for (const text of "abcdefgh") await other.say(text);
  const [before, size] = [await own.history(), await sizeOf(store)];
  assert.equal(await own.saver.prune("thread", { keep: 4 }), 20);
  assert.deepEqual(await threadOn(store).history(), before.slice(0, 4));
  assert.deepEqual([await own.saver.prune("thread"), await own.saver.prune("thread")], [3, 0]);
  assert.ok((await sizeOf(store)) < size / 2);
  await other.say("i");
  assert.equal(await own.said(), `${before[0].said} i I`);
  await assert.rejects(own.saver.prune("thread", { keep: 0 }), { code: "InvalidArgument" });
  assert.deepEqual([await own.saver.prune("none"), (await store.list()).items.length], [0, 1]);
});

test("pruning leaves what a DeltaChannel is built from", async (t) => {
  const store = await storeFor(t);
  const messages = () => new DeltaChannel(graphs.messagesDeltaReducer, { snapshotFrequency: 5 });
  const { say, said, saver } = threadOn(store, undefined, Annotation.Root({ messages }));
  let [expected, removed] = [[], 0];
  for (const text of "abcdefg") {
    await say(text);
    removed += await saver.prune("thread");
    expected = [...expected, text, text.toUpperCase()];
    assert.equal(await said(), expected.join(" "));
  }
  assert.ok(removed > 0);
});

test("pruning leaves a subgraph that was interrupted, and one that remembers", async (t) => {
  const saver = new LogkeelSaver(await storeFor(t));
  const State = Annotation.Root({ said: Annotation() });
  const Own = Annotation.Root({ ...State.spec, runs: Annotation() });
  const ran = [];
  const subgraph = (options) =>
    new StateGraph(Own)
      .addNode("count", ({ runs = 0 }) => (ran.push(runs), { runs: runs + 1 }))
      .addNode("tell", ({ runs }) => ({ said: runs }))
      .addEdge(START, "count")
      .addEdge("count", "tell")
      .compile(options);
  const graph = new StateGraph(State)
    .addNode("paused", subgraph({ interruptBefore: ["tell"] }))
    .addNode("lasting", subgraph({ checkpointer: true }))
    .addEdge(START, "paused")
    .addEdge("paused", "lasting")
    .compile({ checkpointer: saver });
  for (const expected of [1, 2]) {
    await graph.invoke({ said: 0 }, config);
    assert.ok((await saver.prune("thread")) > 0);
    assert.equal((await graph.invoke(null, config)).said, expected);
    await saver.prune("thread");
  }
  assert.deepEqual(ran, [0, 0, 0, 1]);
});

test("pruning leaves a subgraph that was stored before its parent, and writes that came before their checkpoint", async (t) => {
  const saver = new LogkeelSaver(await storeFor(t));
  const at = (checkpoint_ns, checkpoint_id) => ({
    configurable: { ...config.configurable, checkpoint_ns, checkpoint_id },
  });
  const put = (ns, id, parents = {}) =>
    saver.put(at(ns), { v: 4, id, channel_values: {}, channel_versions: {} }, { parents }, {});
  await put("", "old");
  await put("task:1", "of old", { "": "old" });
  await put("task:2", "of kept", { "": "kept" });
  await put("task:3", "of next", { "": "next" });
  await saver.putWrites(at("", "next"), [["channel", 1]], "task");
  await put("", "kept");
  assert.equal(await saver.prune("thread"), 2);
  await put("", "next");
  const left = [];
  for await (const { checkpoint, pendingWrites } of saver.list(config))
    left.push([checkpoint.id, ...pendingWrites.flat()].join());
  assert.deepEqual(left, ["next,task,channel,1", "kept", "of next", "of kept"]);
});

test("a thread with a subgraph grows with its length too, and loads as in LangGraph's own saver", async (t) => {
  const store = await storeFor(t);
  const graphOn = (checkpointer) => {
    const chain = (node) =>
      new StateGraph(MessagesAnnotation).addNode("node", node).addEdge(START, "node");
    const answer = ({ messages }) => ({
      messages: [{ id: `a${messages.length}`, role: "assistant", content: "".padEnd(4000, "a") }],
    });
    return chain(chain(answer).compile()).compile({ checkpointer });
  };
  const [savers, sizes] = [[new LogkeelSaver(store), new graphs.MemorySaver()], []];
  for (let turn = 1; turn <= 16; turn++) {
    const messages = [{ id: `q${turn}`, role: "user", content: "And?" }];
    for (const saver of savers) await graphOn(saver).invoke({ messages }, config);
    if (turn % 8 === 0) sizes.push(await sizeOf(store));
  }
  assert.ok(sizes[1] < 2.3 * sizes[0], `${sizes}`);
  const contentsOf = async (saver, limit) => {
    const all = [];
    for await (const { checkpoint, pendingWrites } of saver.list(config, { limit }))
      all.push(
        JSON.stringify([
          checkpoint.channel_values.messages ?? [],
          checkpoint.channel_values.__start__,
          pendingWrites.map((one) => one.slice(1)),
        ]),
      );
    return all.sort();
  };
  assert.deepEqual(await contentsOf(new LogkeelSaver(store)), await contentsOf(savers[1]));
  const last = await contentsOf(savers[0], 6);
  await savers[0].prune("thread", { keep: 3 });
  assert.deepEqual(await contentsOf(new LogkeelSaver(store)), last);
});

test("a device's pruning takes nothing from a thread that the hub has continued", async (t) => {
  const [hub, phone] = [await storeFor(t), await storeFor(t)];
  const [onHub, onPhone] = [hub, phone].map((store) => threadOn(store));
  for (const text of "abc") await onPhone.say(text);
  await syncWith(hub, phone);
  await onPhone.saver.prune("thread");
  await onHub.say("h");
  const expected = await onHub.history();
  await syncWith(hub, phone);
  for (const thread of [onHub, onPhone]) assert.deepEqual(await thread.history(), expected);
});

for (const isOld of [false, true])
  test(`two devices that parted go on from the hub's history${isOld ? ", with 1.0.0's documents" : ""}`, async (t) => {
    const [hub, phone] = [await storeFor(t), await storeFor(t)];
    const reply = (text) => (isOld ? text : long(text)).toUpperCase();
    const [onHub, onPhone] = [hub, phone].map((store) => threadOn(store, reply));
    await onPhone.say("a");
    await hub.import(phone.export());
    await onHub.say("h");
    for (const text of ["p", "q"]) await onPhone.say(text);
    if (isOld) await Promise.all([hub, phone].map(asOfFirstRelease));
    const expected = await onHub.history();
    await syncWith(hub, phone);
    for (const thread of [onHub, onPhone]) assert.deepEqual(await thread.history(), expected);
    await onPhone.say("z");
    await syncWith(hub, phone);
    assert.equal(await onHub.said(), "a A h H z Z");
  });
