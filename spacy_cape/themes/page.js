"use strict";
const find = selector => document.querySelector(selector);
const data = JSON.parse(find("#data").textContent);
const canvas = find("canvas"), tip = find("#tip"), ring = find("#ring");
const pen = canvas.getContext("2d");
const MARGIN = 40, REACH = 12;  // pixels: around the map, and from the pointer to a dot
const AT_ONCE = 10, FIRST_TRENDS = 5;  // how many texts and trends are listed before "Show more"
const total = data.x.length, passes = new Uint8Array(total);
const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
const percent = share => `${(100 * share).toFixed(1)}%`;
const median = values => Float32Array.from(values).sort()[values.length >> 1];

// The lists

const themes = data.themes.map((theme, number) => ({
  ...theme, dots: [], colour: `hsl(${210 + 137.5 * number} 70% ${[42, 55, 32][number % 3]}%)`,
}));
data.theme.forEach((theme, dot) => themes[theme].dots.push(dot));
const trends = (data.trends ?? []).map(trend => ({...trend, colour: "#c2185b"}));
const subjects = [...trends, ...themes];

// Texts only ever enter the page as textContent, so none is read as markup.
function add(parent, tag, text = "") {
  const element = Object.assign(document.createElement(tag), {textContent: text, dir: "auto"});
  return parent.appendChild(element);
}

function addEntry(subject, list) {
  subject.x = median(subject.dots.map(dot => data.x[dot]));
  subject.y = median(subject.dots.map(dot => data.y[dot]));
  subject.entry = Object.assign(add(list, "details"), {name: "subject", dir: "ltr"});
  subject.entry.style.setProperty("--colour", subject.colour);
  subject.entry.ontoggle = () => { listTexts(subject); redraw(); };
  const summary = add(subject.entry, "summary"), named = subject.name.split(", ");
  add(summary, "b", subject.name);
  subject.count = add(summary, "span");
  const words = subject.keywords.filter(word => !named.includes(word)).join(", ");
  add(summary, "small", subject.story ?? (subject.mixed ? `Little in common: ${words}` : words));
  if (data.periods?.length > 1) {
    summary.insertAdjacentHTML("beforeend", '<svg viewBox="0 0 100 1" preserveAspectRatio="none"/>');
    subject.line = summary.lastChild;
  }
  subject.texts = add(subject.entry, "div");
}

function about(dot) {
  const parts = [`Text ${data.row[dot].toLocaleString("en")}`, ...data.groupings.map(own => own.names[own.of[dot]]),
    data.periods?.[data.period[dot]], `confidence ${data.percent[dot]}%`];
  return parts.filter(Boolean).join(" · ");
}

// The clearest texts come first, and a copy is not listed again.
function listTexts(subject) {
  subject.texts.replaceChildren();
  if (!subject.entry.open) return;
  const waiting = subject.shown.toSorted((a, b) => data.percent[a] - data.percent[b] || b - a);
  const seen = new Set(), more = add(subject.texts, "button", "Show more");
  more.onclick = () => {
    for (const wanted = seen.size + AT_ONCE; waiting.length && seen.size < wanted;) {
      const dot = waiting.pop();
      if (seen.has(data.text[dot])) continue;
      seen.add(data.text[dot]);
      const text = add(subject.texts, "p", data.text[dot]);
      add(text, "small", about(dot));
    }
    subject.texts.append(more);
    more.hidden = !waiting.length;
  };
  more.click();
}

// Each period is a step, which lasts until the next begins.
const starts = (data.starts ?? []).map(date => Date.parse(date));
starts.push(starts.at(-1) + Math.min(...starts.slice(1).map((start, n) => start - starts[n])));
const across = time => 100 * (time - starts[0]) / (starts.at(-1) - starts[0]);

function drawLine(subject, within, totals) {
  const counts = totals.map(() => 0);
  for (const dot of subject.dots) if (within[dot] && data.period[dot] >= 0) counts[data.period[dot]]++;
  const shares = counts.map((count, period) => count / totals[period] || 0);
  const top = Math.max(...shares, 1e-9);
  const step = (share, n) => [n, n + 1].flatMap(edge => [across(starts[edge]), 1 - share / top]);
  const points = shares.flatMap((share, n) => totals[n] ? step(share, n) : []);
  const marks = (subject.dates ?? []).map(date => across(Date.parse(date))).map(x => `<line x1="${x}" x2="${x}" y2="1"/>`);
  subject.line.innerHTML = `<title>At most ${percent(top)}</title><polyline points="${points}"/>${marks.join("")}`;
}

let lowered;
function filter() {
  const words = find("#words").value.toLowerCase().split(/\s+/).filter(Boolean);
  const [from, to] = ["#from", "#to"].map(id => find(id).selectedIndex - 1);
  const groups = data.groupings.map(own => [own.of, own.menu.selectedIndex - 1]).filter(([, chosen]) => chosen >= 0);
  if (words.length) lowered ??= data.text.map(text => text.toLowerCase());
  // A line runs over all periods, as a share of the whole group, whatever else is chosen.
  const within = new Uint8Array(total), totals = (data.periods ?? []).map(() => 0);
  let passed = 0;
  for (let dot = 0; dot < total; dot++) {
    const period = data.period?.[dot], inGroup = groups.every(([of, chosen]) => of[dot] === chosen);
    if (inGroup && period >= 0) totals[period]++;
    within[dot] = inGroup && words.every(word => lowered[dot].includes(word));
    passes[dot] = within[dot] && (from < 0 || period >= from) && (to < 0 || (period >= 0 && period <= to));
    passed += passes[dot];
  }
  for (const subject of subjects) {
    subject.shown = subject.dots.filter(dot => passes[dot]);
    const count = subject.shown.length;
    subject.count.textContent = `${count.toLocaleString("en")} · ${percent(count / passed || 0)}`;
    subject.entry.hidden = !count && passed < total;
    if (subject.line) drawLine(subject, within, totals);
    listTexts(subject);
  }
  find("#note").textContent = [
    passed < total && `${counted(passed, "text")} of ${total.toLocaleString("en")}.`,
    data.wordless && `Not shown: ${counted(data.wordless, "text")} with no words.`,
    totals.length > 1 && `Lines show each ${data.unit}'s share, from ${data.periods[0]} to ${data.periods.at(-1)}.`,
  ].filter(Boolean).join(" ");
  redraw();
}

function offer(id, any, names) {
  find(id).hidden = !names;
  for (const name of [any, ...names ?? []]) add(find(id), "option", name);
}

find("h1").textContent = `${counted(themes.length, "theme")} in ${counted(total, "text")}`;
data.groupings.forEach((own, number) => {
  own.menu = Object.assign(document.createElement("select"), {id: `group${number || ""}`, ariaLabel: own.title});
  find("#from").before(own.menu);
  offer(`#${own.menu.id}`, `Any ${own.title}`, own.names);
});
offer("#from", "From the start", data.periods);
offer("#to", "To the end", data.periods);
find("search").oninput = filter;
find("#trends").hidden = !data.trends;
if (!trends.length) add(find("#trends"), "p", "No subject's share has changed.");
trends.slice(0, FIRST_TRENDS).forEach(trend => addEntry(trend, find("#trends")));
if (trends.length > FIRST_TRENDS) {
  const rest = Object.assign(add(find("#trends"), "div"), {hidden: true});
  trends.slice(FIRST_TRENDS).forEach(trend => addEntry(trend, rest));
  const more = add(find("#trends"), "button", `Show all ${trends.length}`);
  more.onclick = () => { rest.hidden = false; more.remove(); };
}
themes.forEach(theme => addEntry(theme, find("#themes")));

// The map

let view, waiting = false;
const left = x => view.x + x * view.scaleX, down = y => view.y + y * view.scaleY;

function showAll() {
  const {clientWidth: width, clientHeight: height} = canvas;
  Object.assign(canvas, {width: width * devicePixelRatio, height: height * devicePixelRatio});
  pen.scale(devicePixelRatio, devicePixelRatio);
  const scaleX = (width - 2 * MARGIN) / data.grid, scaleY = (height - 2 * MARGIN) / data.grid;
  view = {width, height, x: MARGIN, y: MARGIN, scaleX, scaleY, zoom: 1};
  draw();
}

function redraw() {
  if (!waiting) requestAnimationFrame(draw);
  waiting = true;
}

function draw() {
  waiting = false;
  pen.clearRect(0, 0, view.width, view.height);
  const open = subjects.find(subject => subject.entry.open && !subject.entry.hidden);
  const size = Math.min(10, Math.max(1.5, 250 * view.zoom / Math.sqrt(total)));
  for (const theme of themes) {
    pen.fillStyle = theme.colour;
    pen.globalAlpha = open ? 0.08 : 0.75;
    for (const dot of theme.shown) drawDot(left(data.x[dot]), down(data.y[dot]), size);
  }
  Object.assign(pen, {fillStyle: open?.colour, globalAlpha: 0.85});
  for (const dot of open?.shown ?? []) drawDot(left(data.x[dot]), down(data.y[dot]), size);
  pen.globalAlpha = 1;
  drawNames((open ? [open] : themes).filter(subject => subject.shown.length));
}

function drawDot(x, y, size) {
  if (x < 0 || y < 0 || x > view.width || y > view.height) return;
  // A square is much quicker to draw, and at this size looks the same.
  if (size < 3) return pen.fillRect(x - size / 2, y - size / 2, size, size);
  pen.beginPath();
  pen.arc(x, y, size / 2, 0, 2 * Math.PI);
  pen.fill();
}

// Larger themes come first, and a name that would cover another waits for a closer view.
function drawNames(named) {
  Object.assign(pen, {font: "bold 13px system-ui, sans-serif", textAlign: "center", lineWidth: 4,
    lineJoin: "round", strokeStyle: "#fff", fillStyle: "#1c1e21"});
  const drawn = [];
  for (const theme of named) {
    const text = theme.name.split(", ").slice(0, 2).join(", ");
    const half = pen.measureText(text).width / 2 + 4, y = down(theme.y);
    if (left(theme.x) < 0 || left(theme.x) > view.width) continue;
    const x = Math.max(half, Math.min(left(theme.x), view.width - half));
    if (drawn.some(o => Math.abs(o.x - x) < o.half + half && Math.abs(o.y - y) < 16)) continue;
    drawn.push({x, y, half});
    pen.strokeText(text, x, y);
    pen.fillText(text, x, y);
  }
}

function dotAt(x, y) {
  let nearest = -1, least = REACH ** 2;
  for (let dot = 0; dot < total; dot++) {
    const distance = (left(data.x[dot]) - x) ** 2 + (down(data.y[dot]) - y) ** 2;
    if (distance < least && passes[dot]) [nearest, least] = [dot, distance];
  }
  return nearest;
}

function showText(dot) {
  tip.hidden = ring.hidden = dot < 0;
  if (dot < 0) return;
  const theme = themes[data.theme[dot]], x = left(data.x[dot]), y = down(data.y[dot]);
  const [name, text, note] = tip.children;
  name.textContent = theme.name;
  text.textContent = data.text[dot];
  note.textContent = about(dot);
  tip.style.setProperty("--colour", theme.colour);
  const beside = (at, size, room) => Math.max(0, at + size + 16 > room ? at - size - 16 : at + 16);
  tip.style.left = `${beside(x, tip.offsetWidth, view.width)}px`;
  tip.style.top = `${beside(y, tip.offsetHeight, view.height)}px`;
  Object.assign(ring.style, {left: `${x}px`, top: `${y}px`});
}

canvas.onpointerdown = event => showText(dotAt(event.offsetX, event.offsetY));
canvas.onpointerleave = event => event.pointerType === "mouse" && showText(-1);
canvas.onpointermove = event => {
  if (!event.buttons) return showText(dotAt(event.offsetX, event.offsetY));
  view.x += event.movementX;
  view.y += event.movementY;
  showText(-1);
  redraw();
};
canvas.onwheel = event => {
  event.preventDefault();
  const factor = Math.min(Math.max(Math.exp(-event.deltaY / 400), 1 / view.zoom), 100 / view.zoom);
  view.x = event.offsetX + (view.x - event.offsetX) * factor;
  view.y = event.offsetY + (view.y - event.offsetY) * factor;
  for (const key of ["scaleX", "scaleY", "zoom"]) view[key] *= factor;
  showText(-1);
  redraw();
};
canvas.ondblclick = window.onresize = showAll;
filter();
showAll();
