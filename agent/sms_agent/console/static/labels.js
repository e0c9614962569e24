// Labels, releases and undoing. They are sent in order, each until its outcome is known, also across a reload.
import { finished, newName, remembered } from "./api.js";
import { byId, currentView, element, foreignText, quoted } from "./elements.js";

const MOST_STEPS = 200;
const MOST_CHARACTERS = 1_000_000; // well within what a browser stores for a tab
const [queue, saveQueue] = remembered("queue", []);
const [steps, saveSteps] = remembered("steps", []);
let toastTimer;

export const isBusy = () => queue.length > 0;

// What went as expected fades. Anything else stays until it is closed, or the next action starts.
export function toast(text, tone = "") {
  const notes = byId("toast").firstChild;
  notes.querySelector(".passing")?.remove();
  notes.append(foreignText(text, tone || "passing"));
  byId("toast").hidden = false;
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => isBusy() || notes.querySelector(":not(.passing).text") || closeToast(), 6000);
}

function closeToast() {
  byId("toast").firstChild.replaceChildren();
  byId("toast").hidden = true;
}

// Undo is offered only for what was done in the view that is open, and always beside the text that it would change.
const lastStep = () => steps.findLast((step) => step.view === currentView());

export function showUndo() {
  const step = lastStep();
  byId("last").hidden = !step;
  if (step && byId("last-text").title !== step.title) {
    byId("last-text").replaceChildren(foreignText(step.title));
    byId("last-text").title = step.title;
  }
  byId("undo").ariaDisabled = String(Boolean(step?.final));
}

export function remember(step) {
  steps.push({ view: currentView(), ...step });
  while (steps.length > MOST_STEPS || JSON.stringify(steps).length > MOST_CHARACTERS) steps.shift();
  saveSteps();
  showUndo();
}

function forget(step) {
  if (step) steps.splice(steps.indexOf(step), 1);
  saveSteps();
  showUndo();
}

function labelled({ body, view, group, undoes }, { previous, version, already }) {
  const name = quoted(body.text);
  if (already) return `Nothing to change: ${already} already.`;
  // A reviewer's own label is no surprise to them, so what they do next to this text builds on it.
  const { text, scope, seen } = body;
  for (const later of [...queue.slice(1), ...steps]) {
    if (later.body?.text === text && later.body.scope === scope && later.body.seen === seen) later.body.seen = version;
  }
  if (undoes) return `Undone: ${name} ${body.label === "forget" ? "has no label" : `is ${body.label} again`}.`;
  const title = body.label === "forget" ? `Forgot the label of ${name}` : `Labelled ${body.label}: ${name}`;
  remember({ view, group, title, name: newName(), body: { text, scope, label: previous, seen: version } });
  return title;
}

function released({ body, view }, answer) {
  if (!answer.released) return `Already released, so it was not sent again: ${quoted(body.text)}`;
  remember({ view, title: `Released for good: ${quoted(body.text)}`, final: true });
  return `Released to ham: ${quoted(body.text)}`;
}

async function work() {
  document.body.ariaBusy = "true";
  while (queue.length) {
    const [job] = queue;
    const body = { ...job.body };
    job.body.again = true;
    saveQueue();
    const undone = () => forget(steps.find((step) => job.undoes && step.name === job.undoes));
    let answer = null;
    try {
      answer = await finished(job.path, body, (seconds) =>
        toast(`Still saving ${quoted(body.text)} after ${seconds} s. It is tried until the outcome is known.`));
      undone();
      toast((job.path === "label" ? labelled : released)(job, answer), answer.caveat ? "caveat" : "");
      if (answer.caveat) toast(answer.caveat, "caveat");
    } catch (error) {
      if (error.status === 409) undone();
      toast(`${quoted(body.text)}: ${error.message}`, "failed");
    }
    await listener(job, answer).catch(() => {}); // the next poll reports a server that is away
    queue.shift();
    saveQueue();
  }
  document.body.ariaBusy = "false";
}

function send(path, body, more) {
  queue.push({ path, body: { ...body, request: newName() }, view: currentView(), ...more });
  saveQueue();
  if (queue.length > 1) return;
  closeToast();
  work();
}

export const label = ({ text, sender, account, version, scope, unsettled }, name, group) =>
  send("label", { text, sender, account, scope, unsettled, label: name, seen: version }, { group });

export const release = ({ text, partition, offset, fingerprint, version }) =>
  send("release", { text, partition, offset, fingerprint, seen: version });

export function undo() {
  const step = lastStep();
  if (isBusy()) return;
  if (!step) return toast("Nothing to undo in this view.");
  if (step.final) return toast("A release cannot be undone: the message has been delivered. Its label is in History.");
  if (step.body) return send("label", step.body, { undoes: step.name, group: step.group });
  forget(step);
  listener({ ...step, undoes: true }, {});
}

let listener;

// `changed` hears of each job that has ended, with its answer or null.
export function start(changed) {
  listener = changed;
  if (queue.length) work();
}

byId("undo").onclick = undo;
byId("toast").append(element("div"), Object.assign(element("button", "", "Close"), { onclick: closeToast }));
