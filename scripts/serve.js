// Serves a folder on loopback, and prints its address: node scripts/serve.js FOLDER

import { once } from "node:events";
import { createServer } from "node:http";
import sirv from "sirv";

// The same port each time, since a browser keeps its storage by origin.
const USUAL_PORT = 8417;

const server = createServer(sirv(process.argv[2] ?? "www/dist", { dev: true }));
/** @param {number} port */
const listen = (port) => once(server.listen(port, "127.0.0.1"), "listening");

const { PORT } = process.env;
await (PORT ? listen(Number(PORT)) : listen(USUAL_PORT).catch(() => listen(0)));
const address = server.address();
console.log(`http://127.0.0.1:${address instanceof Object ? address.port : USUAL_PORT}/`);
