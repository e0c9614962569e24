// What subscribers have reported, and staff have not decided.
import { button, byId, clock, element, foreignText, plural } from "./elements.js";
import { author } from "./explaining.js";
import { label } from "./labels.js";
import { Listing } from "./listing.js";

function row(report) {
  const decide = (name, title) =>
    Object.assign(button(name, () => label(report, name), title), { ariaDisabled: String(report.label === name), name: name + report.text });
  const counts = Object.entries(report.reports).map(([name, count]) => element("span", "", `${plural(count, "report")} of ${name}`));
  return element(
    "li", "",
    element("div", "outcome", element("span", `tag ${report.blocked ? "spam" : "ham"}`, report.blocked ? "Blocked" : "Delivered")),
    element("div", "body", foreignText(report.text, "whole"), element(
      "div", "facts",
      report.label && foreignText(`labelled ${report.label} by ${author(report)}`, `tag ${report.label}`),
      ...counts, element("span", "", clock(report.time)), report.account && foreignText(`account ${report.account}`),
    )),
    element("div", "row-actions", decide("ham", "Ham"), decide("spam", "Spam")),
  );
}

const listing = new Listing("reports", {
  query: () => ({ search: byId("reports-search").value, account: byId("reports-account").value.trim() }),
  row,
  empty: () => ["No report is waiting", "A subscriber's report stays here until a staff label or a rule decides its text."],
});

export const refresh = () => listing.refresh();
export const changed = () => listing.refreshMarks();
export const keys = { "/": () => byId("reports-search").focus() };

byId("reports-filters").oninput = refresh;
