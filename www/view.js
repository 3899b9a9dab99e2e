// The page's elements, and how results look in them. Stored text only ever becomes text nodes.

/** @import { Page, SessionInfo } from "./logkeel/index.js" */

/** @template {HTMLElement} T @param {string} id @param {new () => T} type */
function find(id, type) {
  const element = document.getElementById(id);
  if (!(element instanceof type)) throw new Error(`the page has no #${id}`);
  return element;
}

export const ui = {
  choose: find("choose", HTMLButtonElement),
  compose: find("compose", HTMLFormElement),
  delete: find("delete", HTMLButtonElement),
  empty: find("empty", HTMLElement),
  error: find("error", HTMLElement),
  file: find("file", HTMLInputElement),
  log: find("log", HTMLElement),
  new: find("new", HTMLButtonElement),
  older: find("older", HTMLButtonElement),
  records: find("records", HTMLElement),
  sessions: find("sessions", HTMLElement),
  status: find("status", HTMLElement),
  text: find("text", HTMLInputElement),
  title: find("title", HTMLElement),
};

/** @template {keyof HTMLElementTagNameMap} K @param {K} tag @param {(Node | string)[]} children */
function make(tag, ...children) {
  const element = document.createElement(tag);
  element.append(...children);
  return element;
}

/** Shows `text` in `element`, or hides it. @param {HTMLElement} element @param {string} [text] */
export function tell(element, text = "") {
  element.textContent = text;
  element.hidden = !text;
}

/** @param {number} count */
export function countRecords(count) {
  return `${count.toLocaleString()} ${count === 1 ? "record" : "records"}`;
}

/** @param {SessionInfo} item @param {boolean} isCurrent */
export function sessionRow({ id, records, error }, isCurrent) {
  const link = make("a", id, make("small", error ? "damaged" : countRecords(records)));
  link.href = `#${id}`;
  if (isCurrent) link.ariaCurrent = "page";
  return make("li", link);
}

/** A page's records, with any damage in its place. @param {Page<string>} page */
export function recordRows({ records, damage }) {
  const good = records.map(({ seq, ts, cursor, event }) => {
    const time = new Date(ts * 1000).toLocaleString();
    return {
      place: seq,
      row: make("li", make("small", `${cursor} · ${time}`), make("pre", event)),
    };
  });
  const bad = damage.map(({ after, offset, cause }) => {
    const row = make("li", `Damage at byte ${offset}: ${cause}`);
    row.className = "damage";
    return { place: after + 0.5, row };
  });
  return [...good, ...bad].sort((a, b) => a.place - b.place).map(({ row }) => row);
}
