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

function drawBias() {
  const { predicted, actual } = numbers.calibration, range = padded(extent([...predicted, ...actual]), 0.05);
  const chart = new Chart(byId("bias"), {
    x: range, y: range, height: 250, label: "Predicted against actual means",
    xTitle: `predicted ${numbers.target}`, yTitle: `actual ${numbers.target}`,
  });
  chart.line(range, range, "var(--muted)", 1, DASHED);
  predicted.forEach((x, i) => chart.dot(x, actual[i], "var(--accent)", 4.5, 0.85));
  chart.hover(predicted, (i) => [`Predicted ${format(predicted[i])}`, `actual ${format(actual[i])}`]);
}

function drawHistogram() {
  const bars = numbers.targetBars, y = [0, largest(bars.map((bar) => sum(bar.rows))) || 1];
  const chart = new Chart(byId("histogram"), {
    x: [bars[0].from, bars.at(-1).to], y, height: 250, xTitle: numbers.target, yTitle: "rows", label: "The target, by mode",
  });
  const title = (bar) => `Around ${format((bar.from + bar.to) / 2, 6)}`;
  stackBars(chart, bars.filter((bar) => sum(bar.rows)), () => 1, title);
}

const drawings = Object.entries({
  coverage: () => drawCoverage,
  bias: () => drawBias,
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
