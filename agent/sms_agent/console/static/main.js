// Navigation, polling, the keyboard, signing in and the theme.
import * as alerts from "./alerts.js";
import { get, signOut, token } from "./api.js";
import { byId, currentView as current, draw, foreignText, number, plural, showNotice } from "./elements.js";
import { blocking } from "./explaining.js";
import * as history from "./history.js";
import { isBusy, showUndo, start, toast, undo } from "./labels.js";
import * as live from "./live.js";
import * as reports from "./reports.js";
import * as review from "./review.js";
import * as tryIt from "./try.js";

const views = { review, live, reports, alerts, history, try: tryIt };
let admitted = false;
let locked = false;

function showView() {
  for (const name in views) byId(name).hidden = locked || name !== current();
  for (const link of document.querySelectorAll("nav a")) link.ariaCurrent = link.hash === `#${current()}` ? "page" : null;
  byId("sign-in").hidden = !locked;
  if (admitted) showUndo();
}

function showConnection(tone, text, problem) {
  Object.assign(byId("connection"), { className: `connection ${tone}`, textContent: text });
  showNotice(byId("problem"), problem);
}

function showStatus({ problem, ready, agents, waiting, alerts: alerting, model, reviewer, categories, threshold }) {
  if (problem) showConnection("spam", "Broker down", ["Kafka cannot be read. What you see may be old; the console keeps trying.", problem]);
  else if (!ready) showConnection("unsure", "Catching up");
  else if (agents === 0) showConnection("unsure", "No agent", ["No agent is judging.", "Inbound messages wait in Kafka until one runs."]);
  else showConnection("ham", "Connected");
  blocking.from = threshold;
  draw(byId("reviewer"), reviewer, () => (reviewer === "console" ? [] : [foreignText(reviewer)]));
  byId("sign-out").hidden = !token.get();
  for (const select of document.querySelectorAll("select.category")) {
    draw(select, categories, () => [new Option("All categories", ""), ...categories.map((name) => new Option(name))]);
  }
  Object.assign(byId("alerting"), { hidden: !alerting, textContent: alerting });
  Object.assign(byId("waiting"), { hidden: !waiting, textContent: number(waiting) });
  byId("model").textContent =
    `Model ${model.identity}, with ${plural(model.labels, "label")}.` + (model.trained ? "" : " It knows too little to block anything.");
}

async function refresh() {
  try {
    showStatus(await get("status"));
    if (!admitted) start(async (job, answer) => views[job.view].changed(job, answer));
    [admitted, locked] = [true, false];
    byId("token").value = "";
    showView();
    await views[current()].refresh();
  } catch (error) {
    locked = error.status === 401;
    if (locked && admitted) return signOut();
    byId("wrong-token").hidden = !token.get();
    if (locked) showConnection("", "Signed out");
    else showConnection("spam", "Offline", ["What you see may be old; this page keeps trying.", error.message]);
    showView();
  }
}

async function poll() {
  if (!document.hidden && !locked) await refresh();
  setTimeout(poll, 1000);
}

byId("sign-in").onsubmit = (event) => {
  event.preventDefault();
  token.set(byId("token").value.trim());
  refresh();
};

addEventListener("hashchange", () => {
  showView();
  refresh();
});

byId("sign-out").onclick = () => (isBusy() ? toast("A change is still being saved. Sign out once it is done.", "caveat") : signOut());

// By its letter where the layout is Latin, and elsewhere by its place on the keyboard.
const keyOf = ({ key, code }) => (/^[a-z/]$/i.test(key) ? key : code === "Slash" ? "/" : code.replace(/^Key/, "")).toLowerCase();

addEventListener("keydown", (event) => {
  const typing = event.target.closest("input, textarea, select") || document.querySelector("dialog[open]");
  if (locked || typing || event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
  const { keys, typeInto } = views[current()];
  if (typeInto) return /^\S$/u.test(event.key) && typeInto.focus();
  const action = { ...keys, u: undo }[keyOf(event)];
  if (!action) return;
  event.preventDefault();
  action();
});

const root = document.documentElement;
root.dataset.theme = localStorage.getItem("theme") ?? "";
byId("theme").onclick = () => {
  const dark = root.dataset.theme ? root.dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  localStorage.setItem("theme", (root.dataset.theme = dark ? "light" : "dark"));
};

poll();
