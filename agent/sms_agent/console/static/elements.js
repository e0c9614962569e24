// The pieces that the views share. Whatever came from a message enters the page as a text node, never as markup.

export const byId = (id) => document.getElementById(id);

export function currentView() {
  const name = location.hash.slice(1);
  return byId(name)?.matches("main > section") ? name : "review";
}

export function element(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  node.append(...children.filter(Boolean));
  return node;
}

export function button(className, onclick, ...children) {
  return Object.assign(element("button", className, ...children), { onclick });
}

export function showNotice(node, notice) {
  node.hidden = !notice;
  notice?.forEach((text, index) => (node.children[index].textContent = text));
}

export const number = (value) => value.toLocaleString("en");
export const plural = (count, one, many = `${one}s`) => `${number(count)} ${count === 1 ? one : many}`;

export function percent(probability) {
  if (probability > 0.999) return ">99.9%";
  return probability < 0.001 ? "<0.1%" : `${(probability * 100).toFixed(1)}%`;
}

export function clock(milliseconds) {
  const time = new Date(milliseconds);
  return time.toDateString() === new Date().toDateString() ? time.toLocaleTimeString() : time.toLocaleString();
}

// Controls and format characters, direction overrides among them. The two joiners stay: emoji and scripts need them.
const INVISIBLE = /((?![\t\n\r\u200c\u200d])[\p{Cc}\p{Cf}\p{Cs}\u2028\u2029])/u;

function visible(text) {
  const nodes = document.createDocumentFragment();
  text.split(INVISIBLE).forEach((part, index) => {
    const code = () => `U+${part.codePointAt(0).toString(16).toUpperCase().padStart(4, "0")}`;
    nodes.append(index % 2 ? element("span", "invisible", code()) : part);
  });
  return nodes;
}

export function foreignText(text, className = "") {
  return Object.assign(element("div", `text ${className}`, visible(text)), { dir: "auto" });
}

export const quoted = (text) => `“${text.length > 60 ? `${text.slice(0, 60).toWellFormed()}…` : text}”`;

export const preview = (text) => foreignText(text.length > 2000 ? `${text.slice(0, 2000)}…` : text || "(empty)", "clamp");

function weighted(node, weight, heaviest) {
  node.classList.add(weight > 0 ? "spam" : "ham");
  node.style.setProperty("--strength", Math.min(1, Math.abs(weight) / heaviest));
  return node;
}

const signed = (weight) => `${weight > 0 ? "+" : "−"}${Math.abs(weight).toFixed(1)}`;

export function highlighted({ segments }) {
  const heaviest = Math.max(...segments.map(([, weight]) => Math.abs(weight)));
  const bubble = foreignText("", "bubble");
  for (const [text, weight] of segments) {
    if (!weight) bubble.append(visible(text));
    else bubble.append(Object.assign(weighted(element("mark", "", visible(text)), weight, heaviest), { title: signed(weight) }));
  }
  return bubble;
}

export function weights({ pieces }) {
  if (!pieces.length) return "";
  const heaviest = Math.abs(pieces[0][1]);
  const rows = pieces.map(([text, weight]) => {
    const row = element("li", "", foreignText(text), element("span", "balance"), element("span", "number", signed(weight)));
    return weighted(row, weight, heaviest);
  });
  return element("div", "", element("h3", "", "What weighed: − ham, + spam"), element("ul", "weights", ...rows));
}

export function verdictTag({ verdict, unsure, would_block: shadowed }, className = "") {
  if (shadowed) return element("span", `tag spam ${className}`, "Would block");
  if (verdict === "dead") return element("span", `tag ${className}`, "Unreadable");
  const name = unsure ? "unsure" : verdict;
  return element("span", `tag ${name} ${className}`, name[0].toUpperCase() + name.slice(1));
}

export function facts(message, ...more) {
  const sender = message.sender && foreignText(`from ${message.sender}`);
  const account = message.account && `account ${message.account}`;
  const others = [account, `id ${message.id}`, message.category].filter(Boolean);
  return element(
    "div", "facts", element("span", "", clock(message.time)), sender, ...others.map((fact) => foreignText(fact)), ...more,
  );
}

// Redraws only on change, so that a selection survives polling. The focus goes back to the button of the same name.
export function draw(node, data, children) {
  const drawn = JSON.stringify(data);
  if (node.drawn === drawn) return;
  const focused = node.contains(document.activeElement) && document.activeElement.name;
  node.replaceChildren(...children());
  node.drawn = drawn;
  if (focused) [...node.querySelectorAll("button")].find(({ name }) => name === focused)?.focus({ preventScroll: true });
}

// A button that has been disabled would drop the focus, so they are only marked, and their clicks stopped here.
addEventListener("click", (event) => event.target.closest("[aria-disabled=true]") && event.stopPropagation(), true);
