// Navigation, polling, the keyboard, signing in and the theme.
import { get, token } from "./api.js";
import { byId, number, plural, showNotice } from "./elements.js";
import { undo } from "./labels.js";
import * as live from "./live.js";
import * as review from "./review.js";
import * as tryIt from "./try.js";

const views = { review, live, try: tryIt };
const current = () => (Object.hasOwn(views, location.hash.slice(1)) ? location.hash.slice(1) : "review");
let locked = false;

function showView() {
  for (const name in views) byId(name).hidden = locked || name !== current();
  for (const link of document.querySelectorAll("nav a")) link.ariaCurrent = link.hash === `#${current()}` ? "page" : null;
  byId("sign-in").hidden = !locked;
}

function showConnection(tone, text, problem) {
  Object.assign(byId("connection"), { className: `connection ${tone}`, textContent: text });
  showNotice(byId("problem"), problem);
}

function showStatus({ problem, ready, waiting, model }) {
  if (problem) showConnection("spam", "Broker down", ["Kafka cannot be read. What you see may be old; the console keeps trying.", problem]);
  else if (!ready) showConnection("unsure", "Catching up");
  else showConnection("ham", "Connected");
  Object.assign(byId("waiting"), { hidden: !waiting, textContent: number(waiting) });
  byId("model").textContent =
    `Model ${model.identity}, with ${plural(model.labels, "label")}.` + (model.trained ? "" : " It knows too little to block anything.");
}

async function refresh() {
  try {
    showStatus(await get("status"));
    locked = false;
    showView();
    await views[current()].refresh();
  } catch (error) {
    locked = error.status === 401;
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

addEventListener("keydown", (event) => {
  const typing = event.target.closest("input, textarea, select, dialog");
  if (locked || typing || event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
  const action = { ...views[current()].keys, u: undo }[event.key.toLowerCase()];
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
