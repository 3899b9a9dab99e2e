export default {
  resolve: { alias: { "./store.js": new URL("../node/store.js", import.meta.url).pathname } },
  test: { globals: true, testTimeout: 60_000, hookTimeout: 60_000 },
};
