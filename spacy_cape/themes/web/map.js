// The map. The subject that was last opened stands out on it.

const canvas = find("canvas"), tip = find("#tip"), ring = find("#ring"), pen = canvas.getContext("2d");
const MARGIN = 30, REACH = 12;  // pixels: around the map, and from the pointer to a dot
let view, waiting = false, opened;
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
  const open = opened?.shown.length ? opened : null;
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
    const text = theme.name.slice(0, 40);
    for (const axis of "xy") theme[axis] ??= median(theme.dots.map(dot => data[axis][dot]));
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
    if (distance < least && chosen.passes[dot]) [nearest, least] = [dot, distance];
  }
  return nearest;
}

function showText(dot) {
  tip.hidden = ring.hidden = dot < 0;
  if (dot < 0) return;
  const theme = leaves[data.leaf[dot]].theme, x = left(data.x[dot]), y = down(data.y[dot]);
  const [name, text, note] = tip.children;
  name.textContent = theme.name;
  text.textContent = chosen.query.excerpt(texts[data.text[dot]], 300);
  note.textContent = about(dot);
  tip.style.setProperty("--colour", theme.colour);
  const beside = (at, size, room) => Math.max(0, at + size + 16 > room ? at - size - 16 : at + 16);
  tip.style.left = `${beside(x, tip.offsetWidth, view.width)}px`;
  tip.style.top = `${beside(y, tip.offsetHeight, view.height)}px`;
  Object.assign(ring.style, {left: `${x}px`, top: `${y}px`});
}

function zoom(wanted, x = view.width / 2, y = view.height / 2) {
  const factor = Math.min(Math.max(wanted, 1 / view.zoom), 100 / view.zoom);
  view.x = x + (view.x - x) * factor;
  view.y = y + (view.y - y) * factor;
  for (const key of ["scaleX", "scaleY", "zoom"]) view[key] *= factor;
  canvas.dataset.zoom = view.zoom.toFixed(2);
  showText(-1);
  redraw();
}

canvas.onpointerdown = event => showText(dotAt(event.offsetX, event.offsetY));
canvas.onpointerleave = event => event.pointerType === "mouse" && showText(-1);
canvas.onpointermove = event => {
  if (!event.buttons) return showText(dotAt(event.offsetX, event.offsetY));
  if (event.isPrimary) [view.x, view.y] = [view.x + event.movementX, view.y + event.movementY];
  showText(-1);
  redraw();
};
canvas.onwheel = event => {
  if (!event.ctrlKey) return;  // The page must scroll past the map. A trackpad's pinch sets this too.
  event.preventDefault();
  zoom(Math.exp(-event.deltaY / 200), event.offsetX, event.offsetY);
};

let pinch;
function onTouch(event) {
  const [one, other] = event.touches, frame = canvas.getBoundingClientRect();
  const gap = other && Math.hypot(one.clientX - other.clientX, one.clientY - other.clientY);
  if (gap && event.cancelable) event.preventDefault();
  if (gap && pinch) zoom(gap / pinch, (one.clientX + other.clientX) / 2 - frame.x, (one.clientY + other.clientY) / 2 - frame.y);
  pinch = gap;
}
for (const name of ["touchstart", "touchmove", "touchend"]) canvas.addEventListener(name, onTouch, {passive: false});
find("#zoom").firstChild.onclick = () => zoom(1.5);
find("#zoom").lastChild.onclick = () => zoom(1 / 1.5);
canvas.ondblclick = showAll;
// A phone's address bar changes the height at every scroll, which must not undo a zoom.
window.onresize = () => canvas.clientWidth !== view.width && showAll();
