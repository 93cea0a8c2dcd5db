// The remaining charts, and drawing whichever sections this page has.
const DASHED = { "stroke-dasharray": "4 5" };

function drawCoverage() {
  const { promised, covered } = numbers.calibration;
  const chart = new Chart(byId("coverage"), {
    x: [0, 1.03], y: [0, 1], xTicks: PERCENT_TICKS, yTicks: PERCENT_TICKS, height: 250,
    xTitle: "promised by the range", yTitle: "rows inside it", label: "Promised against actual coverage",
  });
  chart.line([0, 1], [0, 1], "var(--muted)", 1, DASHED);
  chart.line(promised, covered, "var(--accent)", 2.4);
  chart.hover(promised, (i) => [`The ${percent(promised[i])} range`, `holds ${percent(covered[i])} of the rows`]);
}

function drawDeciles() {
  const { predicted, actual, margin } = numbers.calibration, bands = predicted.map((_, i) => i + 1);
  const ends = actual.map((y, i) => [y - margin[i], y + margin[i]]);
  const chart = new Chart(byId("deciles"), {
    x: [0.5, bands.length + 0.5], y: padded(extent([...predicted, ...ends.flat()]), 0.05), height: 250,
    xTicks: bands.map((band) => [band, `${band}`]), label: "Actual against predicted, by decile",
    xTitle: "rows, from the lowest predictions up", yTitle: `mean ${numbers.target}`,
  });
  chart.line(bands, predicted, "var(--warn)", 2);
  bands.forEach((band, i) => {
    chart.dot(band, predicted[i], "var(--warn)", 2.5);
    chart.line([band, band], ends[i], "var(--accent)", 1.5);
    chart.dot(band, actual[i], "var(--accent)", 4, 0.85);
  });
  chart.hover(bands, (i) => [`Predicted ${format(predicted[i])}`, `actual ${format(actual[i])} ± ${format(margin[i], 2)}`]);
}

function drawHistogram() {
  const bars = numbers.targetBars, room = 1 + 0.12 * POINT_MODES.length;
  const y = [0, room * largest(bars.map((bar) => sum(bar.rows))) || 1];
  const x = extent([bars[0].from, bars.at(-1).to, ...likelihood.marks]);
  const chart = new Chart(byId("histogram"), {
    x, y, height: 250, xTitle: numbers.target, yTitle: "rows", label: "The target, by mode",
  });
  const title = (bar) => `Around ${format((bar.from + bar.to) / 2, 6)}`;
  stackBars(chart, bars.filter((bar) => sum(bar.rows)), () => 1, title, CURVED);
  POINT_MODES.forEach((mode, i) => chart.spike(likelihood.points[mode], (0.97 - 0.1 * i) * y[1], numbers.colours[mode],
    `${modeName(mode)}: ${percent(numbers.shares[mode])} of rows`));
}

const drawings = Object.entries({
  coverage: () => drawCoverage,
  deciles: () => drawDeciles,
  histogram: () => drawHistogram,
  shares: () => drawShares,
  panels: curvesSection,
  subgroups: activationSection,
  parts: rowSection,
}).flatMap(([id, setUp]) => (byId(id) ? [setUp()] : []));

let drawnWidth = 0;
function drawAll() {
  const width = document.querySelector("main").clientWidth;
  if (width < 100 || width === drawnWidth) return;
  drawnWidth = width;
  drawings.forEach((draw) => draw());
}
drawAll();
new ResizeObserver(() => requestAnimationFrame(drawAll)).observe(document.querySelector("main"));

// In a notebook's frame, following a link to an anchor would load the notebook itself.
for (const link of document.querySelectorAll("[data-section]")) {
  link.onclick = () => (byId(link.dataset.section).scrollIntoView(), false);
}
