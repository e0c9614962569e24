// Why a message got its verdict, and what the model makes of it now.
import { post } from "./api.js";
import { byId, clock, element, foreignText, highlighted, percent, quoted, verdictTag, weights } from "./elements.js";

const DECIDERS = { model: "by the model", report: "by a label", rule: "by a rule", released: "by a reviewer's release" };

export const blocking = { from: 0.9 };

export const decider = ({ reason }) => DECIDERS[reason] ?? reason;

function fate(message) {
  if (message.verdict === "dead") return `It could not be read, and was not delivered (${message.reason}).`;
  if (message.would_block) return `Delivered in shadow mode; it would have been blocked ${decider(message)}.`;
  if (message.unsure) return "Unsure, so delivered, with a copy for review.";
  return `${message.verdict === "spam" ? "Blocked" : "Delivered"} ${decider(message)}.`;
}

function scale(probability) {
  const bar = element("div", "scale");
  bar.style.setProperty("--at", probability);
  bar.style.setProperty("--from", blocking.from);
  return element("div", "", bar, element("p", "note threshold", `Blocking begins at ${+(blocking.from * 100).toFixed(4)}%.`));
}

export const author = ({ by }) => by ?? "someone unnamed";

const reasons = (lines) => element("ul", "reasons", ...lines.filter(Boolean).map((line) => element("li", "", foreignText(line))));

// All of it comes from one look at the live model, so the probability and the weights agree.
export function explained(now, ...tags) {
  const { behind } = now;
  return [
    element(
      "div", "line",
      verdictTag(now, "large"), element("span", "number", percent(now.probability)), element("span", "muted", "likely spam"),
      foreignText(now.category, "muted"), ...tags,
    ),
    highlighted(now),
    scale(now.probability),
    reasons([
      fate(now),
      ...now.meanings,
      behind ? `${author(behind)} labelled ${quoted(behind.text)} ${behind.label}.` : now.label && `${author(now)} labelled it ${now.label}.`,
    ]),
    weights(now),
  ];
}

export async function openDetails(message) {
  const { text, sender, account, recipient, id, category, time, partition, offset } = message;
  const dead = message.verdict === "dead";
  const named = { id, sender, recipient, account, category, time: clock(time), place: `partition ${partition}, offset ${offset}` };
  const today = element("div");
  byId("details-body").replaceChildren(
    element("div", "line", verdictTag(message, "large"), !dead && element("span", "number", percent(message.probability))),
    foreignText(text, "bubble"),
    reasons([fate(message), ...message.meanings, dead && "Once the cause is fixed, sms-agent replay sends it through again."]),
    element("dl", "named", ...Object.entries(named).flatMap(([name, value]) =>
      value ? [element("dt", "", name), element("dd", "", foreignText(value))] : [])),
    today,
  );
  byId("details").showModal();
  if (dead) return;
  const parts = await post("explain", { text, sender, account }).then(explained, (error) => [error.message]);
  today.append(element("h3", "", "A copy sent now"), ...parts);
}
