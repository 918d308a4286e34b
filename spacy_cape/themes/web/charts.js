// A subject's share, rating or tone over time. Each period is a step, which lasts until the next begins.

const starts = [...data.starts ?? []];
starts.push(starts.at(-1) + Math.min(...starts.slice(1).map((start, n) => start - starts[n])));
const across = day => `${100 * (day - starts[0]) / (starts.at(-1) - starts[0])}%`;
const median = values => Float64Array.from(values).sort()[values.length >> 1];
const THIN = 0.2, FEW = 5;  // A period is doubtful with under this part of the usual texts, or under so many.

function shape(svg, tag, attributes) {
  const element = svg.appendChild(document.createElementNS(svg.namespaceURI, tag));
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  return element;
}

function drawChart(holder, subject) {
  holder.replaceChildren();
  if (holder.hidden = !(data.periods?.length > 1)) return;
  const kind = subject.measure ?? "share", byPeriod = data.periods.map(() => []);
  for (const dot of subject.dots) if (chosen.within[dot]) byPeriod[data.period[dot]]?.push(dot);
  const steps = byPeriod.map((dots, period) => {
    if (kind === "share") return {period, count: chosen.totals[period], mean: dots.length / chosen.totals[period]};
    return {period, ...sum(dots, kind)};
  }).filter(step => step.count);
  if (holder.hidden = !steps.length) return;
  const usual = median(steps.map(step => step.count)), isThin = step => step.count < Math.max(THIN * usual, Math.min(FEW, usual));
  const sure = steps.filter(step => !isThin(step)).map(step => step.mean);
  const low = kind === "share" ? 0 : Math.min(...sure), high = Math.max(...sure, low + 0.001);
  const written = value => kind === "share" ? percent(value) : value.toFixed(2);
  const scale = add(holder, "div", "", "scale");
  for (const value of [high, low]) add(scale, "span", written(value));
  holder.insertAdjacentHTML("beforeend", '<svg role="img"></svg>');
  const svg = Object.assign(holder.lastChild, {ariaLabel: `Its ${kind} in each ${data.unit}`});
  for (const step of steps) {
    const y = `${Math.min(Math.max(100 * (high - step.mean) / (high - low), 0), 100)}%`;
    const line = shape(svg, "line", {x1: across(starts[step.period]), x2: across(starts[step.period + 1]), y1: y, y2: y,
      class: isThin(step) ? "thin" : "step"});
    shape(line, "title", {}).textContent = `${data.periods[step.period]}: ${written(step.mean)}, in ${counted(step.count, "text")}`;
  }
  if (subject.day !== undefined) {
    const x = across(subject.day), late = parseFloat(x) > 50;
    shape(svg, "line", {x1: x, x2: x, y1: 0, y2: "100%", class: "mark"});
    shape(svg, "text", {x, y: "55%", dx: late ? -4 : 4, "text-anchor": late ? "end" : "start"}).textContent = dateOf(subject.day);
    const dates = add(holder, "div", "", "dates");
    for (const label of [data.periods[0], data.periods.at(-1)]) add(dates, "span", label);
  }
}
