// The queue of unsure messages, one group of near copies at a time. Only the reviewer takes a card away.
import { latestOnly, post, remembered, tab } from "./api.js";
import { button, byId, draw, element, facts, foreignText, number, percent, plural, preview, quoted, showNotice } from "./elements.js";
import { author, decider, explained } from "./explaining.js";
import { isBusy, label, remember } from "./labels.js";

const READING_TIME = 600; // milliseconds; a key pressed sooner was meant for the card before
const [skipped, saveSkipped] = remembered("skipped", []);
let wanted = null; // the key of the group to bring to the front
let shown = null;
let armTimer;

const load = latestOnly(() => {
  const { text, sender, account } = shown?.message ?? {};
  return post("review", {
    tab, first: wanted, skipped: skipped.slice(-1000), reading: shown && { text, sender, account },
    account: byId("review-account").value.trim(), category: byId("review-category").value,
  });
});

function card({ message, now, variants }) {
  const others = variants.map((text) => element("li", "", preview(text)));
  const moved = Math.abs(now.probability - message.probability) >= 0.01 || now.unsure !== message.unsure;
  return [
    ...explained(now, element("span", "tag end copies")),
    element("h3", "", "As it arrived"),
    facts(message, moved && element("span", "", `delivered as unsure, at ${percent(message.probability)}`)),
    ...(others.length ? [element("h3", "", "Near copies in this group"), element("ul", "variants", ...others)] : []),
  ];
}

function upNext(groups) {
  if (!groups.length) return [element("li", "muted", "This is the last one.")];
  return groups.map(({ key, message, copies }) =>
    element("li", "", Object.assign(button("", () => open(key), preview(message.text), element("span", "tag", `×${number(copies)}`)), { name: key })));
}

function emptyNotice(queue) {
  if (!queue.ready) return ["Waiting for the broker", "The queue appears once the topics have been read."];
  if (queue.waiting > queue.taken) return ["Only skipped messages are left", "They stay in the queue for other reviewers."];
  if (queue.taken) return ["Others are reviewing the rest", "A group comes back here when its reviewer leaves it."];
  return ["Nothing to review", "Messages that the filter is unsure of are delivered, and a copy waits here for your decision."];
}

const setArmed = (armed) => (byId("review-actions").ariaBusy = String(!armed));
const canAct = () => shown && !isBusy() && byId("review-actions").ariaBusy === "false";

function deal(group) {
  shown = group;
  wanted = group.key;
  byId("current").replaceChildren(...card(group));
  setArmed(false);
  clearTimeout(armTimer);
  armTimer = setTimeout(() => setArmed(true), READING_TIME);
}

function settlement(now) {
  if (now.label && now.label !== shown.now.label) return `Meanwhile, ${author(now)} labelled this ${now.label}.`;
  if (now.behind && now.reason === "report") return `Meanwhile, ${author(now.behind)} labelled its campaign ${now.behind.label}.`;
  return now.reason === "model" ? null : `Meanwhile, this has been settled ${decider(now)}.`;
}

export async function refresh() {
  const queue = await load();
  if (!queue) return;
  if (!shown && queue.groups.length) deal(queue.groups[0]);
  const settled = shown && queue.reading && !isBusy() && settlement(queue.reading);
  if (shown && queue.reading && !settlement(queue.reading)) shown.now.version = queue.reading.version;
  byId("settled").hidden = !settled;
  draw(byId("settled"), settled, () => [foreignText(`${settled} Skip goes on to the next.`)]);
  if (shown) {
    const { copies } = queue.groups.find((group) => group.key === shown.key) ?? shown;
    byId("current").querySelector(".copies").textContent = plural(copies, "copy", "copies");
  }
  const rest = queue.groups.filter((group) => group.key !== shown?.key);
  draw(byId("next"), rest.map(({ key, copies }) => [key, copies]), () => upNext(rest));
  byId("review-work").hidden = !shown;
  showNotice(byId("review-empty"), shown ? null : emptyNotice(queue));
  byId("unskip").hidden = queue.waiting <= queue.taken;
  byId("review-summary").textContent = queue.waiting
    ? `${plural(queue.messages, "unsure message")} in ${plural(queue.waiting, "group")}, largest first. All were delivered.`
    : "Unsure messages, grouped by campaign.";
  byId("review-window").textContent = queue.partial
    ? "This is a recent window: the review topic holds more than the console keeps."
    : "";
}

function open(key) {
  [shown, wanted] = [null, key];
  return refresh();
}

export function changed({ group, undoes }, answer) {
  if (!answer) return refresh();
  if (undoes && skipped.includes(group)) skipped.splice(skipped.indexOf(group), 1);
  saveSkipped();
  return open(undoes ? group : null);
}

function decide(name) {
  if (canAct()) label({ ...shown.message, version: shown.now.version, unsettled: true }, name, shown.key);
}

function skip() {
  if (!canAct()) return;
  if (byId("settled").hidden) {
    skipped.push(shown.key);
    saveSkipped();
    remember({ group: shown.key, title: `Skipped: ${quoted(shown.message.text)}` });
  }
  open(null);
}

export const keys = { h: () => decide("ham"), s: () => decide("spam"), k: skip };

byId("review-ham").onclick = keys.h;
byId("review-spam").onclick = keys.s;
byId("review-skip").onclick = skip;
byId("review-account").oninput = byId("review-category").onchange = () => open(null);
byId("unskip").onclick = () => {
  skipped.length = 0;
  saveSkipped();
  refresh();
};
