// A hub in a process of its own, as an app would write it: node hub.js STORE PORT. A request's token is its user's name.

import { createServer } from "node:http";
import { Readable } from "node:stream";
import { pipeline } from "node:stream/promises";
import { openStore } from "../../bindings/node/dist/index.js";
import { syncHandler } from "../../bindings/web/dist/sync.js";

const [location, port] = process.argv.slice(2);
const store = await openStore(location);
const handle = syncHandler((request) => {
  const user = request.headers.get("authorization")?.replace("Bearer ", "");
  return user ? store.namespace(user) : null;
});
const CORS = {
  "access-control-allow-origin": "*",
  "access-control-allow-headers": "authorization, content-type",
};

const server = createServer(async (incoming, outgoing) => {
  const { method, headers } = incoming;
  if (method === "OPTIONS") return outgoing.writeHead(204, CORS).end();
  const body = method === "POST" ? Readable.toWeb(incoming) : undefined;
  const response = await handle(
    new Request("http://hub/", { method, headers, body, duplex: "half" }),
  );
  outgoing.writeHead(response.status, { ...CORS, ...Object.fromEntries(response.headers) });
  // It fails when a device hangs up, which is how every watch ends.
  await pipeline(Readable.fromWeb(response.body), outgoing).catch(() => undefined);
});
server.listen(Number(port), "127.0.0.1", () =>
  console.log(`http://127.0.0.1:${server.address().port}`),
);
