// The live model's verdict on a typed message.
import { latestOnly, post } from "./api.js";
import { byId, draw, element, foreignText, highlighted, percent, showNotice, verdictTag, weights } from "./elements.js";
import { label } from "./labels.js";

const REASONS = { model: "decided by the model", report: "decided by a report", rule: "decided by a rule" };

const load = latestOnly(async (text) => {
  if (!text) return { notice: ["No message yet", "The verdict and the words behind it appear as you type."] };
  try {
    return await post("explain", { text, sender: byId("sender").value || null, account: byId("account").value || null });
  } catch (error) {
    return { notice: ["No verdict", error.message] };
  }
});

export async function refresh() {
  const result = await load(byId("text").value);
  if (!result) return;
  showNotice(byId("try-empty"), result.notice);
  byId("try-result").hidden = Boolean(result.notice);
  if (result.notice) return;
  draw(byId("result"), result, () => [
    element(
      "div", "line",
      verdictTag(result, "large"),
      element("span", "number", percent(result.probability)),
      element("span", "muted", `likely spam, ${REASONS[result.reason]}`),
      foreignText(result.category),
      result.label && element("span", `tag end ${result.label}`, `labelled ${result.label}`),
    ),
    highlighted(result),
    weights(result),
    ...result.signals.map((meaning) => element("p", "muted", foreignText(meaning))),
  ]);
  for (const name of ["ham", "spam", "forget"]) byId(`try-${name}`).disabled = (result.label ?? "forget") === name;
}

export const keys = {};

byId("text").oninput = byId("sender").oninput = byId("account").oninput = refresh;
for (const name of ["ham", "spam", "forget"]) byId(`try-${name}`).onclick = () => label(byId("text").value, name, refresh);
