// The same few calls for each runtime, and for `require` and `import`.

module.exports = async ({ openStore, LogkeelError }, location) => {
  const store = (await openStore(location)).namespace("ana");
  const chat = store.session("chat");
  const followed = chat.follow().next();
  const file = await chat.prepareAttachment(new Blob(["abc"]));
  await chat.append({ text: "hé" }, { attachments: [file] });
  const conflict = await chat.append(2, { expect: 0 }).catch((error) => error);
  const archive = await new Response(store.export()).text();
  const seen = [
    (await followed).value.event,
    await (await chat.attachment(file.hash)).text(),
    conflict instanceof LogkeelError,
    archive.includes("hé"),
  ];
  console.log(JSON.stringify(seen));
  // The process must stay for these, and then exit.
  (await chat.startDraft()).write("last");
  chat.append("last");
};
