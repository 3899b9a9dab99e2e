// Where the tests of this folder run. LOGKEEL_HOST is chromium, for the wasm on IndexedDB, or else the addon's
// backend: files, sqlite, postgres or redis.
//
// `withStore(t, work)` runs `work` there, on a new store. That function can use only its argument and the globals
// `logkeel` and `codeOf`, since it may be sent to a page.

const { LOGKEEL_HOST = "files" } = process.env;

export const withStore =
  LOGKEEL_HOST === "chromium"
    ? (await import("../browser/in-page.js")).inPage
    : await (await import("../node/in-process.js")).onBackend(LOGKEEL_HOST);
