// Serves a folder on loopback, and prints its address: node scripts/serve.js [FOLDER [COMMAND]]
//
// Given the path of the logkeel command, it also runs that as a hub, and offers the hub to the app.

import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { createInterface } from "node:readline";
import sirv from "sirv";

// The same port each time, since a browser keeps its storage by origin.
const USUAL_PORT = 8417;

const [folder = "www/dist", command] = process.argv.slice(2);
const server = createServer();
/** @param {number} port */
const listen = (port) => once(server.listen(port, "127.0.0.1"), "listening");

const { PORT } = process.env;
await (PORT ? listen(Number(PORT)) : listen(USUAL_PORT).catch(() => listen(0)));
const address = server.address();
const port = address instanceof Object ? address.port : USUAL_PORT;
const hosts = [`127.0.0.1:${port}`, `localhost:${port}`];

const [files, hub] = [sirv(folder, { dev: true }), command && startHub(command)];
server.on("request", (request, response) => {
  // Another site could make its own name resolve to this machine, and so read the token.
  const isOurs = hosts.includes(request.headers.host ?? "");
  if (hub && isOurs && request.url === "/hub.json") void hub.then((offer) => response.end(offer));
  else files(request, response);
});
await hub;
console.log(`http://127.0.0.1:${port}/`);

/** It gives the hub's URL and token, as JSON. @param {string} logkeel */
async function startHub(logkeel) {
  const token = randomUUID();
  const origins = hosts.flatMap((host) => ["--origin", `http://${host}`]);
  const child = spawn(logkeel, ["serve", "--listen", "127.0.0.1:0", ...origins], {
    env: { ...process.env, LOGKEEL_TOKEN: token },
    stdio: ["ignore", "pipe", "inherit"],
  });
  child.on("exit", (status) => process.exit(status ?? 0));
  for (const signal of ["SIGHUP", "SIGINT", "SIGTERM"]) process.on(signal, () => child.kill());
  /** @type {unknown} */
  const serving = JSON.parse(String(await once(createInterface(child.stdout), "line")));
  return JSON.stringify({ .../** @type {{ url: string }} */ (serving), token });
}
