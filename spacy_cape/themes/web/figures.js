// What the filters leave, and its figures.

const VALUES = {rating: dot => data.rating[dot], tone: dot => data.tone[dot] / 100};
const chosen = {query: new Query("")};

function sum(dots, measure) {
  let count = 0, all = 0;
  for (const dot of data[measure] ? dots : []) {
    const value = VALUES[measure](dot);
    if (value !== null) [count, all] = [count + 1, all + value];
  }
  return {count, all, mean: count ? all / count : null};
}

// `within` ignores the chosen periods, since a line runs over them all.
function choose(typed, groups, from, to) {
  if (typed !== chosen.query.typed) chosen.query = new Query(typed, chosen.query);
  const {matches} = chosen.query, inPeriod = period => (from < 0 || period >= from) && (to < 0 || (period >= 0 && period <= to));
  chosen.grouped = groups.length ? everyDot.filter(dot => groups.every(([of, group]) => of[dot] === group)) : everyDot;
  chosen.within = new Uint8Array(total);
  chosen.passes = new Uint8Array(total);
  for (const dot of chosen.grouped) {
    chosen.within[dot] = !matches || matches[data.text[dot]];
    chosen.passes[dot] = chosen.within[dot] && inPeriod(data.period?.[dot]);
  }
  chosen.dots = everyDot.filter(dot => chosen.passes[dot]);
  chosen.filtered = chosen.dots.length < total;
  chosen.totals = (data.periods ?? []).map(() => 0);
  for (const dot of data.periods ? chosen.grouped : []) if (data.period[dot] >= 0) chosen.totals[data.period[dot]]++;
  const rated = sum(chosen.dots, "rating"), [count, all] = !chosen.filtered && data.otherRatings || [0, 0];
  chosen.rated = {count: rated.count + count, all: rated.all + all};
  chosen.rating = chosen.rated.count ? chosen.rated.all / chosen.rated.count : null;
  chosen.tone = sum(chosen.dots, "tone").mean;
  for (const subject of [...themesAndParts, ...trends]) measure(subject);
}

function measure(subject) {
  const shown = subject.shown = chosen.filtered ? subject.dots.filter(dot => chosen.passes[dot]) : subject.dots;
  const own = sum(shown, "rating"), rest = chosen.rated.count - own.count;
  subject.share = shown.length / chosen.dots.length || 0;
  subject.rating = own.mean;
  subject.tone = sum(shown, "tone").mean;
  subject.impact = own.count && rest && !subject.overall ? (chosen.rated.all - own.all) / rest - chosen.rating : null;
}

function figuresOf({shown, share, rating, impact, tone}) {
  return [whole(shown.length), percent(share), rating !== null && `rated ${rating.toFixed(2)}`,
    impact !== null && `impact ${signed(impact)}`, tone !== null && `tone ${signed(tone)}`].filter(Boolean).join(" · ");
}

// Under a filter the dates stay, and the levels are those of the chosen texts.
function storyOf(trend) {
  if (chosen.grouped === everyDot && !chosen.query.matches) return trend.story;
  const edges = [Math.max(...trend.days.filter(day => day < trend.day)), trend.day, Math.min(...trend.days.filter(day => day > trend.day))];
  const [before, after] = [0, 1].map(run => {
    const during = dot => data.period[dot] >= 0 && edges[run] <= data.day[dot] && data.day[dot] < edges[run + 1];
    const own = trend.dots.filter(dot => chosen.within[dot] && during(dot));
    if (trend.measure !== "share") return sum(own, trend.measure).mean?.toFixed(2) ?? "none";
    return percent(own.length / chosen.grouped.filter(during).length || 0);
  });
  return `${trend.measure} among the chosen texts: from ${before} to ${after} on ${dateOf(trend.day)}`;
}
