// Recent verdicts and their rates.
import { latestOnly, post } from "./api.js";
import {
  button, byId, clock, draw, element, facts, foreignText, number, percent, preview, showNotice, verdictTag,
} from "./elements.js";
import { change, label, toast } from "./labels.js";

const REASONS = { model: "by the model", report: "by a report", rule: "by a rule", released: "released from spam" };
let paused = false;
let rows = [];

const load = latestOnly(() => post("live", { search: byId("search").value, verdict: byId("verdict").value || null }));

// A frozen row may have left the server's window, so its marks are asked for by text.
async function refreshMarks() {
  const marked = rows;
  const marks = await post("marks", { messages: marked.map(({ text, fingerprint }) => ({ text, fingerprint })) });
  marked.forEach((row, index) => Object.assign(row, marks[index]));
  drawRows();
}

function release(message) {
  const dialog = byId("confirm-release");
  byId("release-text").replaceChildren(foreignText(message.text, "bubble"));
  dialog.returnValue = "";
  dialog.onclose = () =>
    dialog.returnValue &&
    change(async () => {
      const { partition, offset, fingerprint } = message;
      const { released } = await post("release", { partition, offset, fingerprint });
      await refreshMarks();
      toast(released ? "Released to ham." : "Already released, so it was not sent again.");
    });
  dialog.showModal();
}

function row(message) {
  const relabel = (name, title) =>
    Object.assign(button(name, () => label(message.text, name, refreshMarks), title), { disabled: message.label === name });
  const blocked = message.verdict === "spam";
  return element(
    "li", "",
    element("div", "outcome", verdictTag(message), element("span", "number", percent(message.probability))),
    element("div", "body", preview(message.text), facts(
      message,
      foreignText(REASONS[message.reason] ?? message.reason),
      message.label && element("span", `tag ${message.label}`, `labelled ${message.label}`),
      blocked && message.released && element("span", "tag ham", "released"),
    )),
    element(
      "div", "row-actions",
      message.fingerprint && !message.released && button("release", () => release(message), "Release"),
      relabel("ham", "Ham"), relabel("spam", "Spam"),
    ),
  );
}

const drawRows = () => draw(byId("rows"), rows, () => rows.map(row));

function drawRates({ ham, spam, step }) {
  const peak = Math.max(...ham.map((rate, index) => rate + spam[index]));
  const width = 600 / ham.length;
  const height = (rate) => (rate / (peak || 1)) * 100;
  const bars = (name, rates, below) => {
    const path = document.createElementNS(byId("chart").namespaceURI, "path");
    const bar = (rate, index) => `M${index * width + 1} ${100 - height(below[index] ?? 0)}v${-height(rate)}h${width - 2}v${height(rate)}z`;
    path.setAttribute("class", name);
    path.setAttribute("d", rates.map(bar).join(""));
    return path;
  };
  byId("chart").replaceChildren(bars("spam", spam, []), bars("ham", ham, spam));
  const short = (rate) => rate.toLocaleString("en", { notation: "compact", maximumFractionDigits: rate < 10 || rate >= 1000 ? 1 : 0 });
  byId("peak").textContent = `peak ${short(peak)} a second`;

  const lately = (rates) => rates.slice(-10 / step).reduce((sum, rate) => sum + rate) / (10 / step);
  const [passed, blocked] = [lately(ham), lately(spam)];
  const total = (tone, name, value) => element("div", tone, element("dt", "", name), element("dd", "number", value));
  byId("totals").replaceChildren(
    total("ham", "Ham a second", short(passed)),
    total("spam", "Spam a second", short(blocked)),
    total("", "Blocked", passed + blocked ? `${Math.round((100 * blocked) / (passed + blocked))}%` : "–"),
  );
}

function emptyNotice(live) {
  if (!live.ready) return ["Waiting for the broker", "Verdicts appear once the topics have been read."];
  if (live.windows.length) return ["No match", "Only the recent window is searched."];
  return ["No verdicts yet", "They appear here as soon as an agent decides on a message."];
}

async function reload({ hold }) {
  const live = await load();
  if (!live) return;
  drawRates(live.rates);
  if (hold()) return;
  rows = live.rows;
  drawRows();
  byId("rows").hidden = !rows.length;
  showNotice(byId("live-empty"), rows.length ? null : emptyNotice(live));
  const windows = live.windows.map(({ kept, verdict, since }) => `${number(kept)} ${verdict} since ${clock(since)}`);
  byId("live-window").replaceChildren(
    live.sampled ? element("span", "tag unsure", "Sample") : "",
    live.sampled ? " Verdicts arrive faster than the console reads them, so some are left out and rates are estimates. " : "",
    windows.length ? `Showing ${number(rows.length)} from a recent window of ${windows.join(" and ")}.` : "",
  );
}

// Rows hold still under a mouse or the keyboard's focus, so that a click lands on the row that it was aimed at.
const aimedAt = () =>
  (matchMedia("(hover: hover)").matches && byId("rows").matches(":hover")) || byId("rows").querySelector(":focus-visible");

export const refresh = () => reload({ hold: () => paused || aimedAt() });

function setPaused(value) {
  paused = value;
  byId("pause").ariaPressed = String(paused);
  byId("pause").textContent = paused ? "Resume" : "Pause";
}

export const keys = { p: () => setPaused(!paused), "/": () => byId("search").focus() };

byId("pause").onclick = keys.p;
byId("search").oninput = byId("verdict").onchange = () => reload({ hold: () => false });
// A finger cannot hover, so touching the list pauses it.
byId("rows").onpointerdown = (event) => event.pointerType === "touch" && setPaused(true);
