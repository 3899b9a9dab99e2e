import { use } from "./use.js";

addEventListener("message", (event) => {
  const answer = use("service worker").catch(String);
  event.waitUntil(answer.then((text) => event.source.postMessage(text)));
});
