// Charts along one term: its curves, the modes' shares, and the activation view.
// A term's first `joined` points form a line. The rest are dots, one for each of its labels.
const PARTS = ["mean", "variance", "logit"];
const FIRST_PANELS = 9;
const FAINT = 0.1;

function pointLabel(term, point) {
  return point < term.joined ? valueLabel(term, term.x[point]) : term.labels[point - term.joined];
}

function valueLabel(term, x) {
  const span = term.x[term.joined - 1] - term.x[0];
  if (!term.isDate) return format(x, 3 + Math.floor(Math.log10(Math.min(Math.max(Math.abs(x) / (span || 1), 1), 1e9))));
  return new Date(x * 36e5).toISOString().slice(span < 72 ? 5 : 0, span < 72 ? 16 : 10).replace("T", " ");
}

const termTitle = (term) => [term.name, " ", html("small", {}, term.note)];

function termChart(holder, term, settings) {
  const span = [term.x[0], term.x[term.joined - 1]], whole = term.x.at(-1) - term.x[0];
  const dates = () => [0.12, 0.5, 0.88].map((t) => span[0] + t * (span[1] - span[0])).map((x) => [x, valueLabel(term, x)]);
  const isWhole = term.x.slice(0, term.joined).every(Number.isInteger);
  const onLine = (!term.joined ? [] : term.isDate ? dates() : ticks(span, 4.5))
    .filter(([x]) => term.isDate || !isWhole || Number.isInteger(x))
    .filter(([x]) => !term.labels.length || term.x.at(-1) - x > 0.19 * whole);
  const xTicks = [...onLine, ...term.labels.map((label, i) => [term.x[term.joined + i], shorten(label, 14)])];
  const edges = [...term.x, ...term.bars.flatMap((bar) => [bar.from, bar.to])];
  const x = padded(extent(edges), term.labels.length ? 0.04 : 0.01);
  return new Chart(holder, { x, xTicks, label: term.name, ...settings });
}

// A chart that fits these heights, with the rows' histogram below them.
function curveChart(holder, term, heights, height, ticksOf) {
  const range = extent(heights), y = padded(range, 0.24, 0.05);
  const chart = termChart(holder, term, { y, yTicks: ticksOf(padded(range, 0.05), 4), height });
  const rows = term.bars.map((bar) => sum(bar.rows)), unit = (0.14 * (y[1] - y[0])) / (largest(rows) || 1);
  term.bars.forEach((bar, i) => chart.box(bar.from, bar.to, y[0], y[0] + unit * rows[i], "var(--rule)"));
  return chart;
}

// A mode's points: those on the line, and those that are dots, with the modes' dots side by side.
function layout(term, mode, modes) {
  const points = term.x.map((_, i) => i), step = term.x.at(-1) - term.x.at(-2) || 1;
  const shift = (0.6 * step * (modes.indexOf(mode) - (modes.length - 1) / 2)) / modes.length;
  const line = term.joined > 1 ? points.slice(0, term.joined) : [];
  const along = (values) => line.map((i) => values[i]);
  return { along, xs: along(term.x), dots: points.slice(line.length).map((i) => [i, term.x[i] + shift]) };
}

function drawCurves(holder, term, { part, modes, band, spread, level }) {
  const link = part === "mean" ? LINK : LINKS.identity;
  const heights = MODES.map((mode) => term[part][mode].map((y) => y + (level ? numbers.intercept[mode][0] : 0)));
  const margin = (mode, i) => (band ? 2 * term.se[mode][i] : 0);
  const dottedLines = (mode) => (spread ? [-1, 1] : []).map((sign) =>
    term.std[mode].map((std, i) => heights[mode][i] - likelihood.spreadShift * std ** 2 + sign * std));
  const needed = Math.min(0.5, largest(modes.flatMap((mode) => term.presence[mode])));
  const fitted = modes.flatMap((mode) => {
    const halfBand = [-0.5, 0.5].map((side) => heights[mode].map((y, i) => y + side * margin(mode, i)));
    return [...halfBand, ...dottedLines(mode)].flatMap((ys) => ys.filter((_, i) => term.presence[mode][i] >= needed));
  });
  const chart = curveChart(holder, term, fitted, 220, (range, count) => link.ticks(range, count, !level));
  for (const mode of [...modes].sort((a, b) => numbers.shares[a] - numbers.shares[b])) {
    const { along, xs, dots } = layout(term, mode, modes), colour = numbers.colours[mode], ys = heights[mode];
    const presence = term.presence[mode], opacity = presence.map((x) => FAINT + (1 - FAINT) * x);
    const bands = [-1, 1].map((sign) => ys.map((y, i) => y + sign * margin(mode, i)));
    const spreads = dottedLines(mode);
    const dotted = { "stroke-dasharray": "0.1 4" };
    if (xs.length) {
      const served = chart.fading(colour, xs, along(presence));
      if (band) chart.area(xs, ...bands.map(along), served, 0.13);
      for (const own of spreads) chart.line(xs, along(own), served, 1.7, dotted);
      chart.line(xs, along(ys), chart.fading(colour, xs, along(opacity)), 2.2);
    }
    for (const [i, x] of dots) {
      const thick = dots.length * modes.length > 24 ? 3 : 7;
      if (band) chart.line([x, x], bands.map((own) => own[i]), colour, thick, { opacity: 0.2 * presence[i] });
      if (spread) chart.line([x, x], spreads.map((own) => own[i]), colour, 1.7, { ...dotted, opacity: presence[i] });
      chart.dot(x, ys[i], colour, 2 + thick / 3, opacity[i]);
    }
  }
  chart.hover(term.x, (i) => [pointLabel(term, i), ...modes.map((mode) => {
    const value = link.label(heights[mode][i], !level, band ? margin(mode, i) : undefined);
    const name = MODES.length > 1 ? `${modeName(mode)}: ` : "";
    return modeKey(mode, name + (term.presence[mode][i] < 0.25 ? "hardly any rows" : value));
  })]);
}

// The chance of the largest point mass, or of missing it. All terms share one scale.
function drawChance(holder, term) {
  const top = largest(numbers.terms.flatMap((own) => own.chance)), { along, xs, dots } = layout(term, 0, [0]);
  const label = (x) => `${format(100 * x)}%`;
  const percents = (range, count) => ticks(range, count).filter(([x]) => x >= 0 && x <= 1).map(([x]) => [x, label(x)]);
  const chart = curveChart(holder, term, [0, top], 220, percents);
  if (xs.length) chart.line(xs, along(term.chance), "var(--ink)", 2.2);
  for (const [i, x] of dots) chart.dot(x, term.chance[i], "var(--ink)", 4);
  chart.hover(term.x, (i) => [pointLabel(term, i), label(term.chance[i])]);
}

function curvesSection() {
  const hidden = new Set(), drawable = () => ({ logit: MODES, chance: [] })[part] ?? CURVED;
  const visible = () => drawable().filter((mode) => !hidden.has(mode));
  let part = "mean", count = FIRST_PANELS;
  const draw = () => {
    const [band, spread, level] = ["band", "spread", "level"].map((id) => part === "mean" && byId(id).checked);
    if (!visible().length) hidden.clear();
    const settings = { part, modes: visible(), band, spread, level }, drawOne = part === "chance" ? drawChance : drawCurves;
    for (const node of document.querySelectorAll("[data-part]")) node.hidden = node.dataset.part !== part;
    for (const tab of byId("part").children) tab.setAttribute("aria-pressed", tab.value === part);
    [...byId("chips").children].forEach((chip, mode) => {
      chip.setAttribute("aria-pressed", !hidden.has(mode));
      chip.hidden = !drawable().includes(mode);
    });
    byId("more").hidden = count >= numbers.terms.length;
    panels(byId("panels"), numbers.terms.slice(0, count), termTitle, (holder, term) => drawOne(holder, term, settings));
  };
  const then = (change) => () => (change(), draw());
  for (const tab of byId("part").children) tab.onclick = then(() => (part = tab.value));
  for (const id of ["band", "spread", "level"]) byId(id).onchange = draw;
  for (const mode of MODES.length > 1 ? MODES : []) {
    const chip = byId("chips").appendChild(modeKey(mode, `${modeName(mode)} · ${percent(numbers.shares[mode])}`, "button"));
    chip.onclick = then(() => hidden.delete(mode) || (visible().length > 1 && hidden.add(mode)));
  }
  byId("more").textContent = `Show ${numbers.terms.length - count} more`;
  byId("more").onclick = then(() => (count = Infinity));
  return draw;
}

// Bars of each mode's rows, one on top of the other. `unit(bar)` is the number of rows that has height 1.
function drawStacks(chart, bars, unit) {
  for (const bar of bars) {
    const tops = MODES.map((mode) => sum(bar.rows.slice(0, mode + 1)) / unit(bar));
    MODES.forEach((mode) => chart.box(bar.from, bar.to, tops[mode - 1] ?? 0, tops[mode], numbers.colours[mode], 0.85));
  }
}

function stackBars(chart, bars, unit, title, modes = MODES) {
  drawStacks(chart, bars, unit);
  if (bars.length) chart.hover(bars.map((bar) => (bar.from + bar.to) / 2), (i) => {
    const { rows } = bars[i], shares = modes.map((mode) => modeKey(mode, `${modeName(mode)}: ${percent(rows[mode] / sum(rows))}`));
    return [title(bars[i]), `about ${format(Math.round(sum(rows)))} rows`, ...shares];
  });
}

const byGate = () => [...numbers.terms].sort((a, b) => b.gate - a.gate);

function drawShares() {
  const ranked = byGate().filter((term) => term.bars.length);
  const terms = ranked.filter((term) => term.gate >= ranked[0].gate / 4).slice(0, 3);
  panels(byId("shares"), terms, termTitle, (holder, term) => {
    const chart = termChart(holder, term, { y: [0, 1], yTicks: PERCENT_TICKS, height: 200 });
    const nearest = (bar) => argmax(term.x.map((x) => -Math.abs(2 * x - bar.from - bar.to)));
    const bars = term.bars.filter((bar) => sum(bar.rows) >= 3);
    stackBars(chart, bars, (bar) => sum(bar.rows), (bar) => pointLabel(term, nearest(bar)));
  });
}

// Each mode's mean, variance and logit at one point of a term.
const partsAt = (term, point) => MODES.map((mode) => PARTS.map((part) => term[part][mode][point]));

function activationSection() {
  const { terms, rows: [typical] } = numbers, [along, split] = ["along", "split"].map(byId);
  for (const select of [along, split]) options(select, terms.map((term) => term.name));
  split.value = terms.indexOf(byGate()[0]);
  const others = byGate().slice(1);
  along.value = terms.indexOf(others.slice(0, 4).find((term) => term.joined > 2) ?? others[0] ?? terms[0]);
  const draw = () => {
    const term = terms[along.value], by = terms[split.value];
    const subgroups = (by === term ? [null] : by.subgroups).map((point) => {
      const held = terms.flatMap((own, i) => (own === term ? [] : [partsAt(own, own === by ? point : typical.points[i])]));
      const title = point === null ? "All at typical values" : `${by.name} = ${pointLabel(by, point)}`;
      return { title, mixtures: term.x.map((_, i) => mixture([typical.others, ...held, partsAt(term, i)])) };
    });
    const all = subgroups.flatMap((own) => own.mixtures);
    // Beside a large pile, every curve would be faint.
    const boldest = largest(all.map((own) => sum(CURVED.map((mode) => own.chances[mode])))) || 1;
    const heights = all.flatMap((own) =>
      CURVED.filter((mode) => own.chances[mode] > 0.02 * boldest).map((mode) => LINK.of(own.means[mode])));
    panels(byId("subgroups"), subgroups, (own) => [own.title], (holder, own) =>
      drawActivation(holder, term, own.mixtures, heights, boldest));
  };
  along.onchange = split.onchange = draw;
  return draw;
}

function drawActivation(holder, term, mixtures, heights, boldest) {
  const chart = curveChart(holder, term, heights, 270, LINK.ticks), keys = holder.appendChild(html("div", { class: "chips" }));
  for (const mode of POINT_MODES) {
    const ends = new Set(extent(mixtures.map((own) => own.chances[mode])).map(percent));
    keys.append(modeKey(mode, `${modeName(mode)}: ${[...ends].join(" to ")} likely`));
  }
  for (const mode of CURVED) {
    const { along, xs, dots } = layout(term, mode, CURVED), colour = numbers.colours[mode];
    const ys = mixtures.map((own) => LINK.of(own.means[mode])), chances = mixtures.map((own) => own.chances[mode] / boldest);
    if (xs.length) {
      chart.line(xs, along(ys), colour, 1, { opacity: 0.22 });
      chart.line(xs, along(ys), chart.fading(colour, xs, along(chances).map((x) => x ** 0.8)), 5);
    }
    for (const [i, x] of dots) chart.dot(x, ys[i], colour, 2 + 4 * Math.sqrt(chances[i]), 0.2 + 0.8 * chances[i]);
    if (largest(chances) >= 0.05) keys.append(modeKey(mode, `Mode ${mode}`));
  }
  chart.hover(term.x, (i) => [pointLabel(term, i), ...MODES.map((mode) => {
    const mean = CURVED.includes(mode) ? `${format(mixtures[i].means[mode])}, ` : "";
    return modeKey(mode, `${modeName(mode)}: ${mean}${percent(mixtures[i].chances[mode])} likely`);
  })]);
}
