// Serves www on loopback, and prints its address.

import { once } from "node:events";
import { createServer } from "node:http";
import { fileURLToPath } from "node:url";
import sirv from "sirv";

// The same port each time, since a browser keeps its storage by origin.
const USUAL_PORT = 8417;

const server = createServer(sirv(fileURLToPath(new URL("../www", import.meta.url)), { dev: true }));
/** @param {number} port */
const listen = (port) => once(server.listen(port, "127.0.0.1"), "listening");

const { PORT } = process.env;
await (PORT ? listen(Number(PORT)) : listen(USUAL_PORT).catch(() => listen(0)));
const address = server.address();
console.log(`http://127.0.0.1:${address instanceof Object ? address.port : USUAL_PORT}/`);
