// A small SVG chart. Text reaches the page only as text nodes, so no name is ever read as markup.
const numbers = JSON.parse(document.getElementById("numbers").textContent);
const MODES = numbers.colours.map((_, mode) => mode);
const byId = (id) => document.getElementById(id);
const sum = (values) => values.reduce((a, b) => a + b, 0);
const largest = (values) => values.reduce((a, b) => Math.max(a, b), -Infinity);
const argmax = (values) => values.indexOf(largest(values));
const extent = (values) => (values.length ? [-largest(values.map((x) => -x)), largest(values)] : [0, 0]);
const percent = (share) => `${(100 * share).toFixed(share > 0.0005 && share < 0.02 ? 1 : 0)}%`;
const shorten = (text, most) => (text.length > most ? `${text.slice(0, most - 1)}…` : text);
const compact = (x) => x.toLocaleString("en", { notation: "compact", maximumSignificantDigits: 6 });

function format(x, digits = 3) {
  const size = Math.abs(x);
  if (size && (size < 1e-4 || size >= 1e15)) return x.toExponential(1);
  const style = size >= 10 ** digits ? { maximumFractionDigits: 0 } : { maximumSignificantDigits: digits };
  return (x + 0).toLocaleString("en", style).replace("-", "−");
}

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}
const html = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
const modeKey = (mode, text, tag = "span") =>
  html(tag, { class: "mode", style: `--mode: ${numbers.colours[mode]}` }, text);
const options = (select, labels) => select.replaceChildren(...labels.map((label, i) => new Option(label, i)));

// Round values from low to high, each with its label.
function ticks([low, high], count) {
  const rough = (high - low) / count || 1, unit = 10 ** Math.floor(Math.log10(rough));
  const step = unit * [1, 2, 5, 10].find((x) => x * unit >= 0.8 * rough);
  const first = Math.ceil(low / step), length = Math.floor(high / step) - first + 1;
  const label = (x) => (step >= 1000 && step < 1e14 ? compact(x).replace("-", "−") : format(x, 9));
  return Array.from({ length }, (_, i) => (first + i) * step + 0).map((x) => [x, label(x)]);
}
const PERCENT_TICKS = [0, 0.25, 0.5, 0.75, 1].map((x) => [x, percent(x)]);

function padded([low, high], below, above = below) {
  const span = high - low || Math.abs(high) || 1;
  return [low - below * span, high + above * span];
}

let nextId = 0;

// Draws into `holder` at its own width. `x` and `y` are ranges, and ticks are [value, label] pairs.
class Chart {
  constructor(holder, { x, y, xTicks, yTicks = ticks(y, 4), height = 210, xTitle, yTitle, label }) {
    const width = holder.clientWidth, longest = (list) => largest([0, ...list.map(([, text]) => text.length)]);
    xTicks ??= ticks(x, Math.min(width / 80, 8));
    const left = Math.max(10 + 6.5 * longest(yTicks), yTicks.length ? 38 : 10) + (yTitle ? 18 : 0);
    const tilted = xTicks.length * 6 * longest(xTicks) > width - left;
    const bottom = height - (tilted ? 22 + 3.4 * longest(xTicks) : 22) - (xTitle ? 18 : 0);
    Object.assign(this, { left, right: width - 8, top: 8, bottom });
    this.x = (value) => +(left + ((value - x[0]) / (x[1] - x[0])) * (this.right - left)).toFixed(1);
    this.y = (value) => +(bottom - ((value - y[0]) / (y[1] - y[0])) * (bottom - this.top)).toFixed(1);
    this.root = svg("svg", { width, height, role: "img", "aria-label": label });
    holder.replaceChildren(this.root);

    const text = (content, x, y, anchor, angle = 0) => this.root.append(
      svg("text", { "text-anchor": anchor, transform: `translate(${x} ${y}) rotate(${angle})` }, content));
    const rule = (y, opacity) =>
      this.root.append(svg("path", { d: `M${left} ${y}H${this.right}`, stroke: "var(--muted)", opacity }));
    for (const [value, content] of yTicks) {
      rule(this.y(value), value ? 0.12 : 0.4);
      text(content, left - 6, this.y(value) + 4, "end");
    }
    rule(bottom, 0.4);
    for (const [value, content] of xTicks) {
      text(content, this.x(value), bottom + (tilted ? 12 : 16), tilted ? "end" : "middle", tilted ? -35 : 0);
    }
    if (xTitle) text(shorten(xTitle, 44), (left + this.right) / 2, height - 3, "middle");
    if (yTitle) text(shorten(yTitle, 30), 10, bottom / 2, "middle", -90);
    const id = `clip${nextId++}`, frame = { x: left - 6, width: this.right - left + 12, height: bottom + 1 };
    this.marks = svg("g", { "clip-path": `url(#${id})` });
    this.root.append(svg("clipPath", { id }, svg("rect", frame)), this.marks);
  }

  add(tag, attributes) {
    return this.marks.appendChild(svg(tag, attributes));
  }

  path(xs, ys) {
    return `M${xs.map((x, i) => `${this.x(x)} ${this.y(ys[i])}`).join("L")}`;
  }

  // A colour whose opacity changes along x.
  fading(colour, xs, opacities) {
    const id = `fade${nextId++}`, [x1, x2] = [xs[0], xs.at(-1)].map(this.x);
    const stops = xs.map((x, i) => svg("stop", {
      offset: (this.x(x) - x1) / (x2 - x1 || 1), "stop-color": colour, "stop-opacity": opacities[i],
    }));
    this.root.append(svg("linearGradient", { id, x1, x2, gradientUnits: "userSpaceOnUse" }, ...stops));
    return `url(#${id})`;
  }

  line(xs, ys, stroke, width, more = {}) {
    this.add("path", { d: this.path(xs, ys), stroke, "stroke-width": width, ...more });
  }

  area(xs, lows, highs, paint, opacity) {
    const d = this.path([...xs, ...[...xs].reverse()], [...highs, ...[...lows].reverse()]);
    this.add("path", { d, style: `fill: ${paint}`, opacity });
  }

  dot(x, y, fill, r, opacity = 1) {
    this.add("circle", { cx: this.x(x), cy: this.y(y), r, fill, opacity });
  }

  box(from, to, low, high, fill, opacity = 1) {
    const [x, y] = [this.x(from), this.y(high)];
    this.add("rect", { x, y, width: Math.max(this.x(to) - x - 0.7, 0.7), height: this.y(low) - y, fill, opacity });
  }

  // A stem with a label, for a value that has a probability of its own.
  spike(x, height, colour, label) {
    const side = this.x(x) < (this.left + this.right) / 2 ? 1 : -1;
    this.line([x, x], [0, height], colour, 3);
    this.dot(x, height, colour, 4.5);
    const place = { x: this.x(x) + 9 * side, y: this.y(height) + 2, "text-anchor": side > 0 ? "start" : "end" };
    this.root.append(svg("text", { ...place, class: "spike" }, label));
  }

  // `describe(i)` gives the tooltip's lines for the nearest of `xs`.
  hover(xs, describe) {
    const tip = byId("tip"), cursor = this.add("path", { stroke: "var(--muted)", "stroke-dasharray": "2 3" });
    this.root.onpointermove = this.root.onpointerdown = (event) => {
      const at = event.clientX - this.root.getBoundingClientRect().left;
      const i = argmax(xs.map((x) => -Math.abs(this.x(x) - at))), [title, ...lines] = describe(i);
      cursor.setAttribute("d", `M${this.x(xs[i])} ${this.top}V${this.bottom}`);
      tip.replaceChildren(html("b", {}, title), ...lines.map((line) => html("div", {}, line)));
      tip.hidden = false;
      tip.style.left = `${Math.max(Math.min(event.clientX + 14, innerWidth - tip.offsetWidth - 20), 0)}px`;
      tip.style.top = `${Math.min(event.clientY + 16, innerHeight - tip.offsetHeight - 6)}px`;
    };
    this.root.onpointerleave = () => {
      tip.hidden = true;
      cursor.removeAttribute("d");
    };
  }
}

// Fills `grid` with a titled figure for each item, and only then draws, once their widths are known.
function panels(grid, items, title, draw) {
  const holders = items.map(() => html("div"));
  grid.replaceChildren(...items.map((item, i) => html("figure", {}, html("h3", {}, ...title(item)), holders[i])));
  items.forEach((item, i) => draw(holders[i], item));
}
