// A server that stands in for a language model.

import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";

export const event = (choice) => `data: ${JSON.stringify({ choices: [choice] })}\n\n`;

/**
 * Each request gets the next reply: a status, a function of the response, or pieces to stream. A piece is text,
 * "[DONE]", or a whole choice.
 */
export async function modelServer(t, replies) {
  const requests = [];
  const server = createServer(async (request, response) => {
    response
      .setHeader("access-control-allow-origin", "*")
      .setHeader("access-control-allow-headers", "authorization, content-type");
    if (request.method === "OPTIONS") return response.end();
    requests.push({
      url: request.url,
      key: request.headers.authorization,
      ...(await json(request)),
    });
    const reply = replies.shift();
    if (typeof reply === "number") return response.writeHead(reply).end("overloaded");
    if (typeof reply === "function") return reply(response);
    for (const piece of reply)
      if (piece === "[DONE]") response.write("data: [DONE]\n\n");
      else response.write(event(typeof piece === "string" ? { delta: { content: piece } } : piece));
    response.end();
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => server.close().closeAllConnections());
  return [`http://127.0.0.1:${server.address().port}/v1`, requests];
}

export async function chooseModel(page, url, key = "") {
  await page.getByRole("button", { name: /^Model/ }).click();
  await page.getByLabel("Address").fill(url);
  await page.getByLabel("Model name").fill("tiny");
  await page.getByLabel("API key", { exact: true }).fill(key);
  await page.keyboard.press("Enter");
  await page.getByRole("dialog").waitFor({ state: "detached" });
}
