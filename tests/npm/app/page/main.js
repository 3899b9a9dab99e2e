import { use } from "./use.js";

const worker = new Worker(new URL("./worker.js", import.meta.url), { type: "module" });
const inWorker = new Promise((resolve) => (worker.onmessage = ({ data }) => resolve(data)));

Promise.all([use("page").catch(String), inWorker]).then((results) => {
  document.querySelector("output").textContent = results.join(" | ");
});
