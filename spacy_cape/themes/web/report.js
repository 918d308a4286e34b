// The findings, the themes and their texts.

const AT_ONCE = 10, TYPICAL = 3, FINDINGS = 4, EXCERPT = 300;

// Copies of a text are listed once, with their number.
function listTexts(holder, dots, first) {
  const copies = new Map();
  for (const dot of dots) (copies.get(data.text[dot]) ?? copies.set(data.text[dot], []).get(data.text[dot])).push(dot);
  holder.replaceChildren();
  const waiting = copies.values(), list = add(holder, "div"), more = add(holder, "button", "Show more");
  const show = count => {
    const added = Array.from({length: count}, () => waiting.next().value).filter(Boolean).map(own => addText(list, own));
    // The focus must not be lost with the button.
    if (list.children.length === copies.size && document.activeElement === more) added[0]?.focus();
    more.hidden = list.children.length === copies.size;
  };
  more.onclick = () => show(AT_ONCE);
  show(first);
}

function addText(list, [dot, ...others]) {
  const entry = Object.assign(add(list, "div", "", "text"), {tabIndex: -1}), words = add(entry, "span");
  const text = texts[data.text[dot]] ?? "…", excerpt = chosen.query.excerpt(text, EXCERPT);
  entry.dir = "auto";
  chosen.query.write(words, excerpt);
  add(entry, "small", others.length ? `×${whole(others.length + 1)} · ${about(dot)}` : about(dot));
  if (excerpt !== text) {
    add(entry, "button", "Read all").onclick = ({target}) => {
      chosen.query.write(words, text);
      entry.focus({preventScroll: true});
      target.remove();
    };
  }
  return entry;
}

function addHeading(parent, subject, name = subject.name) {
  const heading = add(parent, "div", "", "heading"), title = add(heading, "b", name);
  if (subject.new) add(title, "span", "new", "new");
  return add(heading, "span", figuresOf(subject), "figures");
}

function addFinding(list, subject, story) {
  const card = add(list, "article");
  card.style.setProperty("--colour", subject.colour);
  const isPart = subject.theme && subject.theme !== subject;
  addHeading(card, subject, isPart ? `${subject.theme.name} › ${subject.name}` : subject.name);
  add(card, "p", story, "story");
  if (subject.measure) drawChart(add(card, "div", "", "chart"), subject);
  if (!subject.overall) listTexts(add(card, "div"), subject.shown, TYPICAL);
  return card;
}

function listFindings(id, subjects, storyOf, note) {
  const list = find(`${id} > div`);
  Object.assign(find(id), {hidden: !subjects}).querySelector("small").textContent = note;
  list.replaceChildren();
  const show = some => some.map(subject => addFinding(list, subject, storyOf(subject)));
  show(subjects?.slice(0, FINDINGS) ?? []);
  if (!(subjects?.length > FINDINGS)) return;
  add(list, "button", `Show all ${subjects.length}`).onclick = ({target}) => {
    Object.assign(show(subjects.slice(FINDINGS))[0], {tabIndex: -1}).focus();
    target.remove();
  };
}

function showFindings() {
  // Without ratings, the tone stands in for them. Bare verdicts hurt too, but say nothing to act on.
  const harm = theme => data.rating ? theme.impact : theme.tone < -0.2 && -theme.tone * theme.share;
  const hurting = themes.filter(theme => harm(theme) > 0 && !theme.general && !theme.mixed).sort((a, b) => harm(b) - harm(a));
  const cost = theme => data.rating
    ? `Without it, the mean rating would be ${(chosen.rating + theme.impact).toFixed(2)}, and not ${chosen.rating.toFixed(2)}.`
    : theme.keywords.join(", ");
  listFindings("#hurts", (data.rating || data.opinions) && hurting.length ? hurting : null, cost,
    data.rating ? "By how far each theme lowers the mean rating." : "By each theme's share and tone.");

  const changed = themesAndParts.filter(own => own.new || own.change?.probability > 0.5)
    .sort((a, b) => b.new - a.new || b.change.probability - a.change.probability);
  const unchanged = changed.length ? "" : "No theme's share or rating has changed.";
  listFindings("#changes", data.compared ? changed.filter(() => !chosen.filtered) : null, own => own.change.story,
    chosen.filtered ? "The baseline is compared with all the texts. Clear the filters to see that." : unchanged);

  listFindings("#trends", data.trends && trends.filter(trend => trend.shown.length), storyOf,
    trends.length ? "A faint line marks a period with too few texts to go by." : "Nothing has changed within these dates.");
}

function addEntry(subject, list) {
  const entry = subject.entry = add(list, "details"), summary = add(entry, "summary");
  entry.style.setProperty("--colour", subject.colour);
  subject.figures = addHeading(summary, subject);
  const kind = subject.general ? "No subject: " : subject.mixed ? "Little in common: " : "";
  add(summary, "small", kind + subject.keywords.filter(word => word !== subject.name).join(", "));
  subject.before = add(summary, "small");
  subject.bar = add(summary, "div", "", "bar");
  if (subject.theme === subject) subject.chart = add(summary, "div", "", "chart");
  for (const part of subject.parts) addEntry(part, entry);
  subject.texts = add(entry, "div");
  entry.ontoggle = () => {
    opened = entry.open ? subject : null;
    showEntry(subject);
    redraw();
  };
}

function showEntry(subject) {
  const {entry, change} = subject, rated = change?.rating_before;
  entry.hidden = !subject.shown.length && chosen.filtered;
  subject.figures.textContent = figuresOf(subject);
  subject.before.textContent = !change || chosen.filtered ? ""
    : `In the baseline: ${percent(change.share_before)}${rated === null ? "" : ` · rated ${rated.toFixed(2)}`}`;
  subject.bar.style.width = percent(subject.share);
  if (subject.chart) drawChart(subject.chart, subject);
  if (entry.open) listTexts(subject.texts, subject.shown, AT_ONCE);
  else subject.texts.replaceChildren();
}

function filter() {
  const groups = data.groupings.map(own => [own.of, own.menu.selectedIndex - 1]).filter(([, group]) => group >= 0);
  choose(find("#words").value, groups, ...["#from", "#to"].map(id => find(id).selectedIndex - 1));
  const menus = [...document.querySelectorAll("select")].filter(menu => menu.selectedIndex > 0);
  const filters = [chosen.query.typed, ...menus.map(menu => `${menu.ariaLabel}: ${menu.value}`)].filter(Boolean);
  find("#note").textContent = [
    chosen.filtered ? `${counted(chosen.dots.length, "text")} of ${whole(total)} (${filters.join("; ")})`
      : `${counted(themes.length, "theme")} in ${counted(total, "text")}`,
    data.periods && `${data.periods[0]} to ${data.periods.at(-1)}`,
    chosen.rating !== null && `mean rating ${chosen.rating.toFixed(2)}`,
    data.ratingBefore != null && !chosen.filtered && `${data.ratingBefore.toFixed(2)} in the baseline`,
    data.unplaced && `${counted(data.unplaced, "more text")} with no readable words`,
  ].filter(Boolean).join(" · ");
  find("#matches").hidden = !chosen.query.matches;
  listTexts(find("#matches > div"), chosen.query.matches ? chosen.dots : [], AT_ONCE);
  showFindings();
  themesAndParts.forEach(showEntry);
  // So that Back, or a link to this address, comes to the same view.
  const state = [...find("search").children].filter(own => own.selectedIndex > 0 || own.type === "search" && own.value);
  history.replaceState(null, "", `#${new URLSearchParams(state.map(own => [own.id, own.selectedIndex ?? own.value]))}`);
  redraw();
}

function offer(menu, any, names) {
  menu.hidden = !names;
  for (const name of [any, ...names ?? []]) add(menu, "option", name);
}

data.groupings.forEach((own, number) => {
  own.menu = Object.assign(document.createElement("select"), {id: `group${number || ""}`, ariaLabel: own.title});
  find("#from").before(own.menu);
  offer(own.menu, `Any ${own.title}`, own.names);
});
offer(find("#from"), "From the start", data.periods);
offer(find("#to"), "To the end", data.periods);
find("#themes > small").textContent = [
  `Each has its number of texts and its share${data.tone ? ", and its tone from −1 to 1" : ""}.`,
  data.rating && "Impact is how far the mean rating would rise without it.",
  data.periods?.length > 1 && `A line shows its share of each ${data.unit}, from ${data.periods[0]} to ${data.periods.at(-1)}.`,
].filter(Boolean).join(" ");
choose("", [], -1, -1);
for (const theme of themes) addEntry(theme, find("#themes"));
find("search").oninput = filter;
showAll();
const saved = new URLSearchParams(location.hash.slice(1));
document.body.inert = true;
filter();

// The findings can be read while a large corpus's texts arrive.
if (document.readyState === "loading") await new Promise(done => addEventListener("DOMContentLoaded", done));
texts = await unpacked("#texts");
for (const control of find("search").children) {
  control.autocomplete = "off";
  if (saved.has(control.id)) control[control.type === "search" ? "value" : "selectedIndex"] = saved.get(control.id);
}
filter();
document.body.inert = false;
document.body.dataset.ready = true;
