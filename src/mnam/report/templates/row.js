// The row that the reader edits, its predicted distribution, and its parts.
const LEAST_CHANCE = 0.005;
const MOST_WHOLE_BARS = 60;

function writeVerdict(found, range, real) {
  const { mean } = found, [low, high] = range ?? [];
  const step = 10 ** Math.floor(Math.log10((high - low) / 20 || Math.abs(mean) / 100 || 1));
  const end = (y) => (likelihood.marks.includes(y) || (IS_WHOLE && step < 10) ? format(y, 4) : LINK.amount(y, step));
  const often = (IS_WHOLE && step < 10) || likelihood.marks.length ? "At least 9 times in 10" : "9 times in 10";
  const ends = range && (low === high ? `exactly ${end(low)}` : `between ${end(low)} and ${end(high)}`);
  byId("verdict").replaceChildren(
    `Predicted ${numbers.target} `, html("strong", { "data-mean": mean }, LINK.amount(mean, step)),
    ` on average${likelihood.per && ` ${likelihood.per.replace(" = ", "\u00a0=\u00a0")}`}.`, html("br"),
    range ? html("span", { "data-low": low, "data-high": high }, `${often} ${ends}.`)
      : "This page cannot work out its range. predict_interval gives it.",
    (mean < low || mean > high) && !likelihood.isDiscrete ? " Rare, distant values pull the average outside that range." : "",
    real ? ` It really was ${format(real.actual, 6)}${real.per && ` ${real.per}`}.` : "",
  );
}

// A mode's density between its own far ends, from its CDF. Whole numbers are pooled into cells.
function density(found, mode, [left, right]) {
  const half = IS_WHOLE ? 0.5 : 0, cdf = found.cdfs[mode];
  const [from, to] = [3e-5, 1 - 3e-5].map((level) => Math.min(Math.max(quantile(found, level, [mode]), left), right));
  const width = IS_WHOLE ? Math.ceil((to - from + 1) / 160) : (to - from) / 160;
  const start = IS_WHOLE ? Math.round(from) - half : from;
  const ys = Array.from({ length: width ? Math.ceil((to + half - start) / width) : 0 }, (_, i) => start + (i + 0.5) * width);
  return [ys, ys.map((y) => (found.chances[mode] * (cdf(y + width / 2) - cdf(y - width / 2))) / width)];
}

function drawDistribution(found, real) {
  const { chances, mean } = found, likely = MODES.filter((mode) => chances[mode] >= LEAST_CHANCE);
  const range = found.cdfs.every(Boolean) ? [0.05, 0.95].map((level) => quantile(found, level)) : null;
  const keys = likely.map((mode) => modeKey(mode, `${modeName(mode)}: ${percent(chances[mode])}`));
  byId("chances").replaceChildren(...(MODES.length > 1 ? keys : []));
  writeVerdict(found, range, real);
  if (!range) return byId("density").replaceChildren();

  // The target's own range keeps the axis still while the row changes.
  const usual = numbers.targetBars.flatMap((bar) => [bar.from, bar.to]);
  const tail = Math.min(LEAST_CHANCE / sum(CURVED.map((mode) => chances[mode])), 0.1);
  const span = extent([...usual, ...likelihood.marks, quantile(found, tail, CURVED), quantile(found, 1 - tail, CURVED)]);
  const hasBars = IS_WHOLE && span[1] - span[0] <= MOST_WHOLE_BARS, half = hasBars ? 0.5 : 0;
  const [first, last] = [Math.ceil(Math.max(span[0], LOW)), Math.floor(Math.min(span[1], HIGH))];
  const x = padded(hasBars ? [first - half, last + half] : span, 0.02);
  const bars = Array.from({ length: hasBars ? last - first + 1 : 0 }, (_, i) =>
    ({ from: first + i - 0.4, to: first + i + 0.4, rows: MODES.map((mode) => massAt(found, mode, first + i)) }));
  const curves = (hasBars ? [] : CURVED).filter((mode) => likely.includes(mode)).map((mode) => [mode, ...density(found, mode, x)]);
  const peak = largest([0, ...curves.flatMap(([, , heights]) => heights), ...bars.map((bar) => sum(bar.rows))]) || 1;
  const top = 1.05 * peak, label = "The predicted distribution", height = innerWidth > 760 ? 200 : 100;
  const xTicks = hasBars ? ticks(x, 6).filter(([y]) => Number.isInteger(y)) : undefined;
  const chart = new Chart(byId("density"), { x, xTicks, y: [0, top], yTicks: [], height, label });
  chart.box(range[0] - half, range[1] + half, 0, top, "var(--muted)", 0.1);
  for (const [mode, ys, heights] of curves.filter(([, ys]) => ys.length)) {
    chart.area(ys, ys.map(() => 0), heights, numbers.colours[mode], 0.4);
    chart.line(ys, heights, numbers.colours[mode], 1.5);
  }
  drawStacks(chart, bars, () => 1);
  if (hasBars) chart.hover(bars.map((_, i) => first + i), (i) => [`Exactly ${format(first + i, 9)}`, percent(sum(bars[i].rows))]);
  for (const mark of likelihood.marks) {
    const chance = sum(MODES.map((mode) => massAt(found, mode, mark)));
    const colour = numbers.colours[likelihood.points.indexOf(mark)] ?? "var(--ink)";
    const text = `exactly ${format(mark, 4)}: ${percent(chance)}`;
    if (chance >= LEAST_CHANCE) chart.spike(mark, hasBars ? chance : peak * Math.max(chance, 0.1), colour, text);
  }
  chart.line([mean, mean], [0, top], "var(--ink)", 1, { "stroke-dasharray": "3 4" });
}

// A slider for a number, and a menu for labels. A real row's own cell shows until it is changed.
function editor(term, point, cell, onChange) {
  const control = term.joined ? html("input", { type: "range", max: term.x.length - 1 }) : html("select");
  const output = html("output", {}, cell?.label ?? pointLabel(term, point));
  if (!term.joined) {
    options(control, term.labels);
    if (cell && cell.label !== pointLabel(term, point)) control.append(new Option(cell.label, (point = -1)));
  }
  control.value = point;
  control.setAttribute("aria-label", term.name);
  control.oninput = () => {
    const isOwn = +control.value < 0;
    if (!isOwn) output.value = pointLabel(term, +control.value);
    onChange(isOwn ? cell.parts : partsAt(term, +control.value));
  };
  return html("label", {}, control, term.joined ? output : "");
}

function rowSection() {
  const { terms, rows, otherTerms } = numbers, [start, apart, table] = ["start", "apart", "parts"].map(byId);
  const hasModes = MODES.length > 1;
  let row, parts, real;
  options(start, rows.map((own) => own.name));
  options(apart, [POINT_MODES.length ? "the likeliest curves" : "the likeliest mode", ...CURVED.map((mode) => `mode ${mode}`)]);

  const line = (name, control = "") =>
    html("tr", {}, html("th", {}, name), html("td", {}, control), html("td", { class: "bar" }), html("td"), hasModes ? html("td") : "");
  const write = (tr, ...texts) => texts.slice(0, 1 + hasModes).forEach((text, i) => (tr.cells[3 + i].textContent = text));

  const draw = () => {
    const found = mixture([row.others, ...parts]);
    const mode = CURVED[+apart.value ? apart.value - 1 : argmax(CURVED.map((own) => found.chances[own]))];
    drawDistribution(found, real);
    const [head, base, ...lines] = table.rows, total = lines.pop(), shown = otherTerms ? [...parts, row.others] : parts;
    const longest = largest(shown.map((own) => Math.abs(own[mode][0]))) || 1;
    const step = 10 ** Math.floor(Math.log10(Math.max(longest, Math.sqrt(found.variances[mode])) / 50));
    const amount = (x) => LINK.amount(LINK.inverse(x), step), odds = (x) => Math.round(100 * x) / 100;
    write(head, LINK.heading, "Log-odds");
    // Against the average row. Against the mode's own rows, the column that picks them would show nothing.
    const usual = terms.map((term) => term.usualLogit[mode]), [level, , prior] = numbers.intercept[mode];
    write(base, amount(level), format(odds(prior + sum(usual))));
    shown.forEach((own, i) => {
      const [effect, , logit] = own[mode], width = (50 * Math.abs(effect)) / longest;
      const style = `left: ${effect < 0 ? 50 - width : 50}%; width: ${width}%; --mode: ${numbers.colours[mode]}`;
      lines[i].cells[2].replaceChildren(html("div", {}, html("i", { style })));
      write(lines[i], LINK.part(effect, step), signed(odds(logit - (usual[i] ?? 0))));
    });
    total.cells[0].replaceChildren(hasModes ? modeKey(mode, `Mode ${mode}`) : "Prediction");
    const [unfolded, folded] = [amount(found.locations[mode]), LINK.amount(found.means[mode], step)];
    total.cells[1].textContent = [
      hasModes && `${percent(found.chances[mode])} likely`,
      FAMILY.spread(found.variances[mode]),
      folded !== unfolded && `mean ${folded} within the bounds`,
    ].filter(Boolean).join(", ");
    write(total, unfolded, format(odds(found.logits[mode])));
  };

  const load = () => {
    row = rows[start.value];
    real = row.cells && row;
    parts = terms.map((term, i) => row.cells?.[i].parts ?? partsAt(term, row.points[i]));
    const lines = terms.map((term, i) => line(term.name, editor(term, row.points[i], row.cells?.[i], (own) => {
      [parts[i], real] = [own, undefined];
      draw();
    })));
    const others = otherTerms ? [line(`${format(otherTerms)} other terms`)] : [];
    table.replaceChildren(line(""), line("Base level"), ...lines, ...others, line(""));
  };
  start.onchange = () => (load(), draw());
  apart.onchange = draw;
  load();
  return draw;
}
