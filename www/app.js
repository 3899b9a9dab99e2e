import { loadCodec, LogkeelError, openStore } from "./logkeel/index.js";
import { countRecords, recordRows, sessionRow, tell, ui } from "./view.js";

/** @import { Cursor, Page, Session, Store } from "./logkeel/index.js" */

const PAGE_RECORDS = 50;

/** Runs what the user asked for, and shows why if it fails. @param {() => Promise<void>} action */
function attempt(action) {
  tell(ui.error);
  action().catch((/** @type {unknown} */ error) => {
    tell(ui.status);
    tell(ui.error, error instanceof Error ? error.message : String(error));
  });
}

class App {
  #store;
  /** @type {Session} */
  #session;
  /** The oldest record shown. @type {Cursor | undefined} */
  #oldest;

  /** @param {Store} store */
  constructor(store) {
    this.#store = store;
    this.#session = store.session("chat");
  }

  /** Shows the session that the address names, so that a reload comes back to it. */
  async navigate() {
    this.#session = this.#store.session(location.hash.slice(1) || "chat");
    await this.#refresh();
  }

  /** @param {string} id */
  async open(id) {
    history.pushState(null, "", `#${id}`);
    await this.navigate();
  }

  async #refresh() {
    const session = this.#session;
    const [{ items }, page] = await Promise.all([
      this.#store.list(),
      session.raw.tail({ limit: PAGE_RECORDS, salvage: true }),
    ]);
    if (session !== this.#session) return;
    ui.sessions.replaceChildren(...items.map((item) => sessionRow(item, item.id === session.id)));
    ui.title.textContent = session.id;
    ui.delete.hidden = !page.exists;
    ui.empty.hidden = page.records.length > 0;
    ui.records.replaceChildren(...recordRows(page));
    this.#noteOldest(page);
    ui.log.scrollTop = ui.log.scrollHeight;
  }

  /** @param {Page} page */
  #noteOldest({ records, truncated }) {
    this.#oldest = records[0]?.cursor;
    ui.older.hidden = !truncated || records.length < PAGE_RECORDS;
  }

  async showOlder() {
    const before = this.#oldest;
    const page = await this.#session.raw.tail({ limit: PAGE_RECORDS, before, salvage: true });
    if (before !== this.#oldest) return;
    const fromBottom = ui.log.scrollHeight - ui.log.scrollTop;
    ui.records.prepend(...recordRows(page));
    this.#noteOldest(page);
    ui.log.scrollTop = ui.log.scrollHeight - fromBottom;
  }

  async append() {
    const text = ui.text.value;
    ui.text.value = "";
    await this.#session
      .append({ type: "user_message", text })
      .catch((/** @type {unknown} */ error) => {
        ui.text.value ||= text;
        throw error;
      });
    await this.#refresh();
  }

  async delete() {
    if (!confirm(`Delete ${this.#session.id} for good?`)) return;
    await this.#session.delete();
    await this.#refresh();
  }

  /** @param {File[]} files */
  async import(files) {
    for (const file of files) {
      tell(ui.status, `Opening ${file.name}…`);
      const id = await this.#freeId(file.name.replace(/\.[^.]*$/, ""));
      const { records, torn } = await this.#store.session(id).import(file);
      const leftOut = torn ? ` Its unfinished last line (${torn} bytes) was left out.` : "";
      tell(ui.status, `${file.name}: ${countRecords(records)}.${leftOut}`);
      await this.open(id);
    }
  }

  async startNew() {
    await this.open(await this.#freeId("chat"));
  }

  /** An ID like `name` that no session has. @param {string} name */
  async #freeId(name) {
    const codec = await loadCodec();
    const taken = new Set((await this.#store.list()).items.map((item) => item.id));
    for (let copy = 1; ; copy++) {
      let id = copy === 1 ? name : `${name}-${copy}`;
      try {
        codec.validateSessionId(id);
      } catch (error) {
        if (!(error instanceof LogkeelError)) throw error;
        id = codec.sessionIdFromText(id);
      }
      if (!taken.has(id)) return id;
    }
  }
}

attempt(async () => {
  const app = new App(await openStore("logkeel-app"));
  /** @param {EventTarget} target @param {string} type @param {(event: Event) => Promise<void>} action */
  const on = (target, type, action) => {
    target.addEventListener(type, (event) => {
      event.preventDefault();
      tell(ui.status);
      attempt(() => action(event));
    });
  };
  on(window, "hashchange", () => app.navigate());
  on(ui.compose, "submit", () => app.append());
  on(ui.older, "click", () => app.showOlder());
  on(ui.new, "click", () => app.startNew());
  on(ui.delete, "click", () => app.delete());
  on(window, "drop", (event) =>
    app.import([...((event instanceof DragEvent && event.dataTransfer?.files) || [])]),
  );
  on(ui.file, "change", () => {
    const files = [...(ui.file.files ?? [])];
    // Otherwise choosing the same file again would be no change.
    ui.file.value = "";
    return app.import(files);
  });
  ui.choose.addEventListener("click", () => {
    ui.file.click();
  });
  window.addEventListener("dragover", (event) => {
    event.preventDefault();
  });

  ui.text.disabled = false;
  await app.navigate();
});
