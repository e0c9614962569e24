// The queue of unsure messages, one group of near copies at a time.
import { latestOnly, post } from "./api.js";
import {
  button, byId, draw, element, facts, highlighted, number, percent, plural, preview, showNotice, verdictTag, weights,
} from "./elements.js";
import { change, label, remember } from "./labels.js";

const skipped = new Set();
let wanted = null; // the key of the group to keep in front
let shown = null;
let shownAt = 0;

const load = latestOnly(() => post("review", { first: wanted, skipped: [...skipped].slice(-1000) }));

function card(group) {
  const heading = element(
    "div", "line",
    verdictTag(group.message, "large"),
    element("span", "number", percent(group.message.probability)),
    element("span", "muted", "likely spam"),
    element("span", "tag end copies"),
  );
  const variants = group.variants.map((text) => element("li", "", preview(text)));
  const others = variants.length ? [element("h3", "", "Near copies in this group"), element("ul", "variants", ...variants)] : [];
  return [heading, highlighted(group.explanation), facts(group.message), weights(group.explanation), ...others];
}

function upNext(groups) {
  if (!groups.length) return [element("li", "muted", "This is the last one.")];
  return groups.map((group) =>
    element("li", "", button("", () => open(group.key), preview(group.message.text), element("span", "tag", `×${number(group.copies)}`))));
}

function emptyNotice(queue) {
  if (!queue.ready) return ["Waiting for the broker", "The queue appears once the topics have been read."];
  if (queue.waiting) return ["Only skipped messages are left", "They stay in the queue for other reviewers."];
  return ["Nothing to review", "Messages that the filter is unsure of are delivered, and a copy waits here for your decision."];
}

export async function refresh() {
  const queue = await load();
  if (!queue) return;
  const [first, ...rest] = queue.groups;
  // New copies keep arriving. The text in front stays the one being read, which is the one that gets the label.
  if (first?.key !== shown?.key) {
    shownAt = shown && wanted === shown.key ? performance.now() : 0;
    shown = first ?? null;
    byId("current").replaceChildren(...(first ? card(first) : []));
  }
  wanted = first?.key ?? null;
  if (first) byId("current").querySelector(".copies").textContent = plural(first.copies, "copy", "copies");
  draw(byId("next"), rest, () => upNext(rest));
  byId("review-work").hidden = !first;
  showNotice(byId("review-empty"), first ? null : emptyNotice(queue));
  byId("unskip").hidden = !queue.waiting;
  byId("review-summary").textContent = queue.waiting
    ? `${plural(queue.messages, "unsure message")} in ${plural(queue.waiting, "group")}, largest first.`
    : "Unsure messages, grouped by campaign.";
  byId("review-window").textContent = queue.partial
    ? "This is a recent window: the review topic holds more than the console keeps."
    : "";
}

function open(key) {
  wanted = key;
  return refresh();
}

function decide(name) {
  // Another reviewer has just settled the card in front: this key press was meant for that one.
  if (!shown || (shownAt && performance.now() - shownAt < 700)) return;
  const { key, message } = shown;
  label(message.text, name, (undone) => {
    shown = null; // the group may stay in front, with another text that the label did not settle
    return open(undone ? key : null);
  });
}

const skip = () =>
  change(async () => {
    if (!shown) return;
    const { key } = shown;
    skipped.add(key);
    remember(() => (skipped.delete(key), open(key)));
    await open(null);
  });

export const keys = { h: () => decide("ham"), s: () => decide("spam"), k: skip };

byId("review-ham").onclick = keys.h;
byId("review-spam").onclick = keys.s;
byId("review-skip").onclick = skip;
byId("unskip").onclick = () => (skipped.clear(), refresh());
