// The data, and small helpers. A dot is a row of the input. A subject is a theme, a sub-theme or a trend.

const find = selector => document.querySelector(selector);
const whole = count => count.toLocaleString("en");
const counted = (count, noun) => `${whole(count)} ${noun}${count === 1 ? "" : "s"}`;
const percent = share => `${(100 * share).toFixed(1)}%`;
const signed = value => `${value <= -0.005 ? "−" : "+"}${Math.abs(value).toFixed(2)}`;
const dateOf = day => new Date(day * 864e5).toISOString().slice(0, 10);

// Texts only ever enter the page as textContent, so none is read as markup.
function add(parent, tag, text = "", className = "") {
  const element = Object.assign(document.createElement(tag), {textContent: text, className});
  if (text) element.dir = "auto";
  return parent.appendChild(element);
}

function unpacked(id) {
  const holder = find(id), bytes = Uint8Array.fromBase64?.(holder.textContent) ?? fromBase64(holder.textContent);
  holder.remove();
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"))).json();
}

function fromBase64(text) {
  const binary = atob(text), bytes = new Uint8Array(binary.length);
  for (let at = 0; at < bytes.length; at++) bytes[at] = binary.charCodeAt(at);
  return bytes;
}

const data = await unpacked("#data");
let texts = data.firstTexts;  // enough for the findings, until all are unpacked
const total = data.x.length, everyDot = Array.from(data.x.keys());
const themes = data.themes, leaves = themes.flatMap(theme => theme.parts.length ? theme.parts : [theme]);
const trends = (data.trends ?? []).map(trend => ({...trend, colour: "#c2185b"}));
themes.forEach((theme, number) => {
  const colour = `hsl(${210 + 137.5 * number} 70% ${[42, 55, 32][number % 3]}%)`;
  for (const part of theme.parts) Object.assign(part, {colour, theme, dots: [], typical: data.typicalOfLeaf});
  Object.assign(theme, {colour, theme, dots: [], typical: data.typicalOfTheme});
});
data.leaf.forEach((number, dot) => {
  const leaf = leaves[number];
  leaf.dots.push(dot);
  if (leaf.theme !== leaf) leaf.theme.dots.push(dot);
});
const themesAndParts = themes.flatMap(theme => [theme, ...theme.parts]);
for (const {dots, typical} of themesAndParts) dots.sort((a, b) => typical[b] - typical[a] || a - b);

function about(dot) {
  const rating = data.rating?.[dot];
  const parts = [`Row ${whole(data.row[dot])}`, ...data.groupings.map(own => own.names[own.of[dot]]),
    data.period?.[dot] >= 0 && dateOf(data.day[dot]), rating != null && `rated ${rating}`];
  return parts.filter(Boolean).join(" · ");
}
