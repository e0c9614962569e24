// The live model's verdict on a typed message.
import { latestOnly, post } from "./api.js";
import { byId, draw, element, showNotice } from "./elements.js";
import { explained } from "./explaining.js";
import { label } from "./labels.js";

let shown = null;

const load = latestOnly(async (asked) => {
  if (!asked.text) return { notice: ["No message yet", "The verdict and the words behind it appear as you type."] };
  try {
    return { ...asked, ...(await post("explain", asked)) };
  } catch (error) {
    return { notice: ["No verdict", error.message] };
  }
});

export async function refresh() {
  const result = await load({ text: byId("text").value, sender: byId("sender").value || null, account: byId("account").value || null });
  if (!result) return;
  showNotice(byId("try-empty"), result.notice);
  byId("try-result").hidden = Boolean(result.notice);
  if (result.notice) return;
  shown = result;
  draw(byId("result"), result, () => explained(result, result.label && element("span", `tag end ${result.label}`, `labelled ${result.label}`)));
  for (const name of ["ham", "spam", "forget"]) byId(`try-${name}`).ariaDisabled = String((result.label ?? "forget") === name);
}

export const changed = refresh;

// No key is a command here: whoever starts typing means the message.
export const typeInto = byId("text");

byId("text").oninput = byId("sender").oninput = byId("account").oninput = refresh;
for (const name of ["ham", "spam", "forget"]) byId(`try-${name}`).onclick = () => label(shown, name);
