// The row that the reader edits, its predicted distribution, and its parts.
const signed = (x, digits) => (x > 0 ? "+" : "") + format(x, digits);

// Abramowitz and Stegun 26.2.17, good to 1e-7.
function normalCdf(z) {
  const t = 1 / (1 + 0.2316419 * Math.abs(z));
  const series = [1.330274429, -1.821255978, 1.781477937, -0.356563782, 0.31938153].reduce((s, b) => (s + b) * t, 0);
  const tail = (series * Math.exp(-z * z / 2)) / Math.sqrt(2 * Math.PI);
  return z > 0 ? 1 - tail : tail;
}

function quantile({ means, stds, chances }, level) {
  let [low, high] = extent(MODES.flatMap((mode) => [-6, 6].map((z) => means[mode] + z * stds[mode])));
  for (let step = 0; step < 50; step++) {
    const y = (low + high) / 2, below = sum(MODES.map((mode) => chances[mode] * normalCdf((y - means[mode]) / stds[mode])));
    [low, high] = below < level ? [y, high] : [low, y];
  }
  return low;
}

function drawDistribution(found, actual) {
  const { means, stds, chances } = found, [low, high] = [0.05, 0.95].map((level) => quantile(found, level));
  const mean = sum(MODES.map((mode) => chances[mode] * means[mode]));
  const step = 10 ** Math.floor(Math.log10((high - low) / 20)), rounded = (y) => format(Math.round(y / step) * step, 9);
  byId("verdict").replaceChildren(
    `Predicted ${numbers.target} `, html("strong", { "data-mean": mean }, rounded(mean)), " on average,", html("br"),
    `9 times in 10 between ${rounded(low)} and ${rounded(high)}.`,
    mean < low || mean > high ? " Rare, distant values pull the average outside that range." : "",
    actual === undefined ? "" : ` It really was ${format(actual, 6)}.`,
  );
  // The target's own range keeps the axis still while the row changes.
  const usual = numbers.targetBars.flatMap((bar) => [bar.from, bar.to]);
  const x = padded(extent([...usual, quantile(found, 0.005), quantile(found, 0.995)]), 0.02);
  const curves = MODES.map((mode) => {
    const zs = Array.from({ length: 81 }, (_, i) => i / 10 - 4);
    return [zs.map((z) => means[mode] + z * stds[mode]), zs.map((z) => (chances[mode] * Math.exp(-z * z / 2)) / stds[mode])];
  });
  const top = 1.05 * largest(curves.flatMap(([, heights]) => heights)), label = "The predicted distribution";
  const chart = new Chart(byId("density"), { x, y: [0, top], yTicks: [], height: innerWidth > 760 ? 200 : 100, label });
  chart.box(low, high, 0, top, "var(--muted)", 0.1);
  const likely = MODES.filter((mode) => chances[mode] >= 0.005);
  for (const mode of likely) {
    const [ys, heights] = curves[mode];
    chart.area(ys, ys.map(() => 0), heights, numbers.colours[mode], 0.4);
    chart.line(ys, heights, numbers.colours[mode], 1.5);
  }
  chart.line([mean, mean], [0, top], "var(--ink)", 1, { "stroke-dasharray": "3 4" });
  const keys = likely.map((mode) => modeKey(mode, `Mode ${mode}: ${percent(chances[mode])}`));
  byId("chances").replaceChildren(...(MODES.length > 1 ? keys : []));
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
  let row, parts, actual;
  options(start, rows.map((own) => own.name));
  options(apart, ["the likeliest mode", ...MODES.map((mode) => `mode ${mode}`)]);

  const line = (name, control = "") =>
    html("tr", {}, html("th", {}, name), html("td", {}, control), html("td", { class: "bar" }), html("td"), hasModes ? html("td") : "");
  const write = (tr, ...texts) => texts.slice(0, 1 + hasModes).forEach((text, i) => (tr.cells[3 + i].textContent = text));

  const draw = () => {
    const found = mixture([row.others, ...parts]), mode = +apart.value ? apart.value - 1 : argmax(found.chances);
    drawDistribution(found, actual);
    const [head, base, ...lines] = table.rows, total = lines.pop(), shown = otherTerms ? [...parts, row.others] : parts;
    const longest = largest(shown.map((own) => Math.abs(own[mode][0]))) || 1;
    const step = 10 ** Math.floor(Math.log10(Math.max(longest, found.stds[mode]) / 50));
    const rounded = (y) => Math.round(y / step) * step, odds = (x) => Math.round(100 * x) / 100;
    write(head, "Mean", "Log-odds");
    // Against the average row. Against the mode's own rows, the column that picks them would show nothing.
    const usual = terms.map((term) => term.usualLogit[mode]), [level, , prior] = numbers.intercept[mode];
    write(base, format(rounded(level), 9), format(odds(prior + sum(usual))));
    shown.forEach((own, i) => {
      const [effect, , logit] = own[mode], width = (50 * Math.abs(effect)) / longest;
      const style = `left: ${effect < 0 ? 50 - width : 50}%; width: ${width}%; --mode: ${numbers.colours[mode]}`;
      lines[i].cells[2].replaceChildren(html("div", {}, html("i", { style })));
      write(lines[i], signed(rounded(effect), 9), signed(odds(logit - (usual[i] ?? 0))));
    });
    total.cells[0].replaceChildren(hasModes ? modeKey(mode, `Mode ${mode}`) : "Prediction");
    total.cells[1].textContent = `${hasModes ? `${percent(found.chances[mode])} likely, ` : ""}spread ${format(found.stds[mode], 2)}`;
    write(total, format(rounded(found.means[mode]), 9), format(odds(found.logits[mode])));
  };

  const load = () => {
    row = rows[start.value];
    actual = row.actual;
    parts = terms.map((term, i) => row.cells?.[i].parts ?? partsAt(term, row.points[i]));
    const lines = terms.map((term, i) => line(term.name, editor(term, row.points[i], row.cells?.[i], (own) => {
      [parts[i], actual] = [own, undefined];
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
