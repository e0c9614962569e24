// A paged list whose rows hold still while someone aims at them or reads them.
import { latestOnly, post } from "./api.js";
import { button, byId, draw, element, number, showNotice } from "./elements.js";

export class Listing {
  rows = [];
  paused = false;
  #starts = [0]; // of this page and those before it
  #until = null;
  #asked = null; // what the rows on show answer
  #touched = -Infinity;

  // `query` gives the filters, `row` draws one, `empty` says why there is none, and `shown` hears of each answer.
  constructor(name, { query, row, empty, shown = () => {} }) {
    Object.assign(this, { query, row, empty, shown, load: latestOnly((body) => post(name, body)) });
    this.list = byId(`${name}-rows`);
    this.notice = byId(`${name}-empty`);
    this.count = element("span", "muted found");
    this.newer = button("newer", () => this.#turn(-1), "Newer");
    this.older = button("older", () => this.#turn(1), "Older");
    byId(`${name}-pager`).append(this.count, this.newer, this.older);
    this.list.addEventListener("pointerdown", () => (this.#touched = performance.now()));
  }

  get #held() {
    const { list } = this;
    const selecting = !getSelection().isCollapsed && list.contains(getSelection().anchorNode);
    const aiming = matchMedia("(hover: hover)").matches && list.matches(":hover");
    return this.paused || selecting || aiming || list.querySelector(":focus-visible") || performance.now() - this.#touched < 3000;
  }

  async refresh() {
    const query = this.query();
    if (JSON.stringify(query) !== this.filters) [this.filters, this.#starts] = [JSON.stringify(query), [0]];
    const skip = this.#starts.at(-1);
    const body = { ...query, skip, until: skip ? this.#until : null };
    const page = await this.load(body);
    if (!page) return;
    const held = this.#held && this.#asked === JSON.stringify(body);
    this.shown(page, held);
    if (held) return;
    this.#asked = JSON.stringify(body);
    this.show(page, skip);
  }

  show(page, skip = 0) {
    const end = skip + page.rows.length;
    this.rows = page.rows;
    this.draw();
    this.list.hidden = !page.rows.length;
    const waiting = ["Waiting for the broker", "This fills once the topics have been read."];
    showNotice(this.notice, page.rows.length ? null : page.ready ? this.empty(page) : waiting);
    this.count.textContent = page.rows.length ? `${number(skip + 1)} to ${number(end)} of ${number(page.found)}` : "";
    this.newer.ariaDisabled = String(!skip);
    this.older.ariaDisabled = String(end >= page.found);
  }

  draw() {
    draw(this.list, this.rows, () => this.rows.map(this.row));
  }

  // Rows that are held may have left the server's window, so their marks are asked for by text.
  async refreshMarks() {
    const { rows } = this;
    const marks = await post("marks", { messages: rows.map(({ text, fingerprint }) => ({ text, fingerprint })) });
    rows.forEach((row, index) => Object.assign(row, marks[index]));
    this.draw();
  }

  #turn(by) {
    if (this.#starts.length === 1) this.#until = this.rows[0].time;
    if (by > 0) this.#starts.push(this.#starts.at(-1) + this.rows.length);
    else this.#starts.pop();
    this.newer.ariaDisabled = this.older.ariaDisabled = "true";
    this.refresh();
  }
}
