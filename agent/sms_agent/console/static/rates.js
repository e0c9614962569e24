// The chart of verdicts a second.
import { byId, element } from "./elements.js";

export function drawRates({ ham, spam, step }) {
  const peak = Math.max(...ham.map((rate, index) => rate + spam[index]));
  const width = 600 / ham.length;
  const height = (rate) => (rate / (peak || 1)) * 100;
  const bars = (name, rates, below) => {
    const path = document.createElementNS(byId("chart").namespaceURI, "path");
    const bar = (rate, index) => `M${index * width + 1} ${100 - height(below[index] ?? 0)}v${-height(rate)}h${width - 2}v${height(rate)}z`;
    path.setAttribute("class", name);
    path.setAttribute("d", rates.map(bar).join(""));
    return path;
  };
  byId("chart").replaceChildren(bars("spam", spam, []), bars("ham", ham, spam));
  const short = (rate) => rate.toLocaleString("en", { notation: "compact", maximumFractionDigits: rate < 10 || rate >= 1000 ? 1 : 0 });
  byId("peak").textContent = `peak ${short(peak)} a second`;

  const lately = (rates) => rates.slice(-10 / step).reduce((sum, rate) => sum + rate) / (10 / step);
  const [passed, blocked] = [lately(ham), lately(spam)];
  const total = (tone, name, value) => element("div", tone, element("dt", "", name), element("dd", "number", value));
  byId("totals").replaceChildren(
    total("ham", "Ham a second", short(passed)),
    total("spam", "Spam a second", short(blocked)),
    total("", "Blocked", passed + blocked ? `${Math.round((100 * blocked) / (passed + blocked))}%` : "–"),
  );
}
