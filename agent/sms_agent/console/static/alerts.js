// Incidents under way, each with a sample of its campaign.
import { button, byId, clock, element, foreignText, number } from "./elements.js";
import { author } from "./explaining.js";
import { label } from "./labels.js";
import { Listing } from "./listing.js";

const spaced = (name) => name.replaceAll("_", " ");

function showInLive({ subject, sample }) {
  byId("search").value = subject.domain ?? subject.sender ?? (subject.campaign && wording(sample)) ?? "";
  byId("live-account").value = subject.account ?? "";
  byId("verdict").value = byId("live-category").value = "";
  location.hash = "live";
}

// Numbers and links change from copy to copy, and a campaign's first plain words seldom do.
const wording = (sample) => sample?.text.split(/\s+/).filter((word) => /^[\p{L}\p{M}]{1,30}$/u.test(word)).slice(0, 6).join(" ");

function row(alert) {
  const { sample, subject, evidence } = alert;
  const figures = [...Object.entries(subject), ...Object.entries(evidence).map(([name, value]) => [name, number(value)])];
  const block = () => label({ ...sample, version: alert.version }, "spam");
  return element(
    "li", "",
    element("div", "outcome", foreignText(spaced(alert.kind), "tag unsure")),
    element(
      "div", "body",
      foreignText(alert.summary, "number"),
      foreignText([`since ${clock(alert.started)}`, ...figures.map(([name, value]) => `${spaced(name)} ${value}`)].join(" · "), "note"),
      sample && foreignText(sample.text, "whole"),
      element("div", "facts", sample && alert.label && foreignText(`labelled ${alert.label} by ${author(alert)}`, `tag ${alert.label}`)),
    ),
    element(
      "div", "row-actions",
      Object.assign(button("messages", () => showInLive(alert), "Messages"), { name: `messages ${alert.id}` }),
      // A hijacked or pumped account's sample may well be an ordinary code, which no one should label spam.
      sample && (subject.campaign || subject.domain) &&
        Object.assign(button("spam", block, "Spam"), { name: `spam ${alert.id}`, ariaDisabled: String(alert.label === "spam") }),
    ),
  );
}

const listing = new Listing("alerts", {
  query: () => ({}),
  row,
  empty: () => ["No alert", "An incident appears here within seconds of its start, and leaves when it ends."],
});

export const refresh = () => listing.refresh();
export const changed = () => listing.refreshMarks();
