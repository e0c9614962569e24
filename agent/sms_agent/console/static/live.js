// Recent verdicts, and the search for older ones.
import { finished, newName } from "./api.js";
import { button, byId, clock, element, facts, foreignText, number, percent, preview, verdictTag } from "./elements.js";
import { author, decider, openDetails } from "./explaining.js";
import { label, release, toast } from "./labels.js";
import { Listing } from "./listing.js";
import { drawRates } from "./rates.js";

function confirmRelease(message) {
  const dialog = byId("confirm-release");
  byId("release-text").replaceChildren(foreignText(message.text, "bubble"));
  byId("release-rule").hidden = message.reason !== "rule";
  dialog.returnValue = "";
  dialog.onclose = () => dialog.returnValue && release(message);
  dialog.showModal();
}

// A row keeps its height whatever is done to it, so that the next tap lands where it was aimed.
function row(message) {
  const dead = message.verdict === "dead";
  const action = (className, title, onclick, done) => Object.assign(button(className, onclick, title), {
    ariaDisabled: String(Boolean(done)), name: `${className} ${message.verdict} ${message.partition} ${message.offset}`,
  });
  const relabel = (name, title) => action(name, title, () => label(message, name), message.label === name);
  const line = facts(message, !dead && foreignText(decider(message)));
  if (message.label) line.prepend(foreignText(`labelled ${message.label} by ${author(message)}`, `tag ${message.label}`));
  const body = element("div", "body", preview(message.text), line);
  body.onclick = () => getSelection().isCollapsed && openDetails(message);
  return element(
    "li", "",
    element("div", "outcome", verdictTag(message), !dead && element("span", "number", percent(message.probability))),
    body,
    element(
      "div", "row-actions",
      message.fingerprint && action("release", message.released ? "Released" : "Release", () => confirmRelease(message), message.released),
      !dead && relabel("ham", "Ham"), !dead && relabel("spam", "Spam"),
      action("why", "Why", () => openDetails(message)),
    ),
  );
}

function shown(live, held) {
  drawRates(live.rates);
  if (held) return;
  const windows = live.windows.map(({ kept, verdict, since }) => `${number(kept)} ${verdict === "dead" ? "unreadable" : verdict} since ${clock(since)}`);
  byId("live-window").replaceChildren(
    live.sampled ? element("span", "tag unsure", "Sample") : "",
    live.sampled ? " Verdicts arrive faster than the console reads them, so some are left out and rates are estimates. " : "",
    windows.length ? `The recent window holds ${windows.join(", ")}.` : "",
  );
}

function empty({ windows }) {
  if (!windows) return ["No message has that id", "It may be waiting for an agent, or have expired."];
  if (windows.length) return ["No match in the recent window", "An older message can be found by its whole id."];
  return ["No verdicts yet", "They appear here as soon as an agent decides on a message."];
}

const query = () => ({
  search: byId("search").value, verdict: byId("verdict").value || null,
  account: byId("live-account").value.trim(), category: byId("live-category").value,
});
const listing = new Listing("live", { query, row, empty, shown });

export const refresh = () => listing.refresh();
export const changed = () => listing.refreshMarks();

function setPaused(value) {
  listing.paused = value;
  byId("pause").ariaPressed = String(value);
  byId("pause").textContent = value ? "Resume" : "Pause";
}

async function findOlder() {
  const id = byId("search").value;
  if (!id.trim()) return toast("Type a message's whole id first.");
  try {
    const page = await finished("older", { id, request: newName() }, (seconds) => toast(`Reading the topics, for ${seconds} s so far.`));
    if (id !== byId("search").value) return;
    await refresh();
    setPaused(true);
    listing.show(page);
    toast("Looked through all that the topics hold.");
  } catch (error) {
    toast(error.message, "failed");
  }
}

export const keys = { p: () => setPaused(!listing.paused), "/": () => byId("search").focus() };

byId("pause").onclick = keys.p;
byId("find-older").onclick = findOlder;
byId("live-filters").oninput = refresh;
// A finger cannot hover, so touching the list pauses it.
listing.list.addEventListener("pointerdown", (event) => event.pointerType === "touch" && setPaused(true));
