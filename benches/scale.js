// How the cost of each operation in Chromium changes from 100 records to 1,000,000.
//
// scripts/build-web && node benches/scale.js

import { Browser } from "../tests/browser/browser.js";

const browser = await Browser.start();
try {
  const page = await browser.blankPage();
  console.log(
    await page.evaluate(async () => {
      const ROUNDS = 101;
      const SIZES = [100, 1_000_000];
      const open = () => logkeel.openStore("bench", { durability: "relaxed" });
      const setUp = await open();
      for (const length of SIZES) {
        const event = (_, n) => ({ type: "assistant_text", delta: "x".repeat(n % 11) });
        await setUp.session(`${length}`).appendAll(Array.from({ length }, event));
      }

      // Appending comes last, since it grows the small log.
      const operations = {
        "open, tail 10": (chat) => chat.tail({ limit: 10 }),
        "open, read 10 after a cursor": (chat, after) => chat.read({ after, limit: 10 }),
        "open, append (relaxed)": (chat) => chat.append("more"),
      };
      const rows = [
        `| median of ${ROUNDS} | 100 records | 1,000,000 records | ratio |`,
        "|---|---|---|---|",
      ];
      for (const [name, operation] of Object.entries(operations)) {
        const times = SIZES.map(() => []);
        for (let round = 0; round < ROUNDS; round++) {
          for (const [index, size] of SIZES.entries()) {
            const after = Math.floor((round * (size - 11)) / ROUNDS);
            const { cursor } = await setUp.session(`${size}`).read({ after, limit: 1 });
            const start = performance.now();
            const store = await open();
            await operation(store.session(`${size}`), cursor);
            times[index].push(performance.now() - start);
            await store.close();
          }
        }
        const [small, large] = times.map((all) => all.sort((a, b) => a - b)[ROUNDS >> 1]);
        rows.push(
          `| ${name} | ${small.toFixed(1)} ms | ${large.toFixed(1)} ms | ${(large / small).toFixed(1)} |`,
        );
      }
      return rows.join("\n");
    }),
  );
} finally {
  await browser.stop();
}
