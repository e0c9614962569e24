// Staff labels as they were given, each with a way back.
import { button, byId, clock, element, foreignText } from "./elements.js";
import { author } from "./explaining.js";
import { label } from "./labels.js";
import { Listing } from "./listing.js";

function row(change) {
  const { text, version, account, before } = change;
  const revert = button("revert", () => label({ text, version, account, scope: account }, before), "Revert");
  return element(
    "li", "",
    element("div", "outcome", element("span", `tag ${change.label}`, change.label)),
    element("div", "body", foreignText(text, "whole"), element(
      "div", "facts",
      element("span", "", clock(change.time)), foreignText(`by ${author(change)}`), account && foreignText(`for account ${account}`),
      element("span", "", before === "forget" ? "had no label" : `was ${before}`), !change.in_force && element("span", "", "since replaced"),
    )),
    element("div", "row-actions", Object.assign(revert, { name: version, ariaDisabled: String(!change.in_force || before === change.label) })),
  );
}

const listing = new Listing("history", {
  query: () => ({ search: byId("history-search").value, account: byId("history-account").value.trim() }),
  row,
  empty: () => ["No labels found", "Those that staff give appear here, whatever tool they used."],
});

export const refresh = () => listing.refresh();

// In place, since a new row at the top would move the others under the pointer.
export function changed({ body }, answer) {
  for (const change of listing.rows) change.in_force &&= !(answer && change.version === body.seen);
  listing.draw();
  return refresh();
}

export const keys = { "/": () => byId("history-search").focus() };

byId("history-filters").oninput = refresh;
