// Writing labels, taking them back, and saying what happened.
import { post } from "./api.js";
import { byId } from "./elements.js";

const history = [];
let busy = false;
let toastTimer;

export function toast(text, { failed = false, undoable = false } = {}) {
  const node = byId("toast");
  node.firstChild.textContent = text;
  node.lastChild.hidden = !undoable;
  node.classList.toggle("failed", failed);
  node.hidden = false;
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => (node.hidden = true), failed ? 10000 : 6000);
}

// One change at a time: a second key press must not land on a message that the reviewer has not seen yet.
export async function change(work) {
  if (busy) return;
  busy = true;
  document.body.ariaBusy = "true";
  try {
    await work();
  } catch (error) {
    toast(error.message, { failed: true });
  } finally {
    busy = false;
    document.body.ariaBusy = "false";
    byId("undo").disabled = !history.length;
  }
}

export function remember(takeBack) {
  history.push(takeBack);
  if (history.length > 200) history.shift();
}

// `refresh` is called with whether the label has just been taken back.
export const label = (text, name, refresh) =>
  change(async () => {
    const { previous } = await post("label", { text, label: name });
    remember(async () => {
      await post("label", { text, label: previous ?? "forget" });
      await refresh(true);
    });
    await refresh(false);
    toast(name === "forget" ? "Label forgotten." : `Labelled ${name}.`, { undoable: true });
  });

export const undo = () =>
  change(async () => {
    if (!history.length) return;
    await history.at(-1)();
    history.pop();
    toast("Undone.");
  });

byId("undo").onclick = byId("toast").lastChild.onclick = undo;
