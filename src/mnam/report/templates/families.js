// How a link is shown, and what the sums of the curves mean under each family.
// scales.py, wording.py and families/mixture.py are the counterparts in Python.
const likelihood = numbers.likelihood ?? { points: [] };
const CURVED = MODES.filter((mode) => likelihood.points[mode] === null);
const POINT_MODES = MODES.filter((mode) => !CURVED.includes(mode));
const [LOW, HIGH] = [likelihood.floor ?? likelihood.least ?? -Infinity, likelihood.cap ?? Infinity];
const IS_WHOLE = likelihood.isDiscrete || likelihood.rounds;
const MOST_COUNTS = 2e6;
const signed = (x, digits) => (x > 0 ? "+" : "") + format(x, digits);
const modeName = (mode) => `Mode ${mode}${CURVED.includes(mode) ? "" : `, exactly ${format(likelihood.points[mode], 4)}`}`;

// Abramowitz and Stegun 26.2.17, good to 1e-7.
function normalCdf(z) {
  const t = 1 / (1 + 0.2316419 * Math.abs(z));
  const series = [1.330274429, -1.821255978, 1.781477937, -0.356563782, 0.31938153].reduce((s, b) => (s + b) * t, 0);
  const tail = (series * Math.exp(-z * z / 2)) / Math.sqrt(2 * Math.PI);
  return z > 0 ? 1 - tail : tail;
}

// Even steps over a short range, and over a long one the same few digits in each power of ten.
function roundFactors([low, high], count) {
  if (high < 2.2 * low) return ticks([low, high], count + 1).map(([x]) => x);
  const first = Math.floor(Math.log10(low));
  const powers = Array.from({ length: Math.log10(high) - first + 1 }, (_, i) => 10 ** (first + i));
  const choices = [[1, 1.5, 2, 3, 5, 7], [1, 2, 5], [1, 3], [1]].map((factors) =>
    powers.flatMap((power) => factors.map((x) => x * power)).filter((x) => low <= x && x <= high));
  const found = choices.find((own) => own.length <= count + 2) ?? choices.at(-1);
  return found.filter((_, i) => i % Math.ceil(found.length / (count + 2)) === 0);
}

// Charts draw on the link's scale, and these put its values in words. `isEffect` is false with the base level added.
// `shortfall` is E[max(bound - X, 0)] for a mode that is normal on that scale, as all with a floor or a cap are.
const LINKS = {
  identity: {
    of: (y) => y,
    inverse: (x) => x,
    heading: "Mean",
    ticks: (range, count) => ticks(range, count),
    label: (x, isEffect, margin) => format(x) + (margin === undefined ? "" : ` ± ${format(margin, 2)}`),
    part: (x, step) => signed(Math.round(x / step) * step, 9),
    amount: (y, step) => format(Math.round(y / step) * step, 9),
    shortfall(bound, mean, variance) {
      const std = Math.sqrt(variance), z = (bound - mean) / std;
      return std * (z * normalCdf(z) + Math.exp(-z * z / 2) / Math.sqrt(2 * Math.PI));
    },
  },
  log: {
    of: Math.log,
    inverse: (x) => Math.exp(Math.min(x, 100)),
    heading: "Multiplies",
    ticks: (range, count, isEffect) => roundFactors(range.map((x) => Math.exp(Math.min(Math.max(x, -99), 99))), count)
      .map((y) => [Math.log(y), isEffect ? `×${format(y, 4)}` : y >= 1e4 ? compact(y) : format(y, 4)]),
    label(x, isEffect, margin) {
      const text = (own) => (isEffect ? "×" : "") + format(Math.exp(own));
      return text(x) + (margin === undefined ? "" : ` (${text(x - margin)} to ${text(x + margin)})`);
    },
    part: (x) => `×${x < -3 ? format(Math.exp(x), 2) : Math.exp(x).toFixed(2)}`,
    amount: (y) => format(y < 1000 ? y : +y.toPrecision(3)),
    shortfall(bound, location, variance) {
      const std = Math.sqrt(variance), z = (Math.log(bound) - location + variance / 2) / std;
      return bound * normalCdf(z) - Math.exp(location) * normalCdf(z - std);
    },
  },
};
const LINK = LINKS[likelihood.link];

// The CDF of a count with variance mean + spread x mean^2, summed as far as it is asked for. Null if that is too far.
function countCdf(location, spread) {
  const mean = Math.exp(location), sums = [];
  if (mean * (1 + 10 * spread) > MOST_COUNTS) return null;
  let logMass = spread ? -Math.log1p(spread * mean) / spread : -mean;
  return (y) => {
    for (let n = sums.length; n <= y && !(sums[n - 1] > 1 - 1e-8); n++) {
      sums.push((sums[n - 1] ?? 0) + Math.exp(logMass));
      logMass += Math.log((mean * (1 + n * spread)) / ((1 + spread * mean) * (n + 1)));
    }
    return y < 0 ? 0 : (sums[Math.floor(y)] ?? 1);
  };
}

// From a mode's two sums: its CDF, and its spread in words. The page cannot run a user's own family.
const FAMILIES = {
  gaussian: {
    cdf: (mean, variance) => (y) => normalCdf((y - mean) / Math.sqrt(variance)),
    spread: (variance) => `spread ${format(Math.sqrt(variance), 2)}`,
  },
  lognormal: {
    cdf: (location, variance) => (y) => (y > 0 ? normalCdf((Math.log(y) - location + variance / 2) / Math.sqrt(variance)) : 0),
    spread: (variance) => `spread ×÷\u00a0${Math.exp(Math.sqrt(variance)).toFixed(2)}`,
  },
  poisson: { cdf: countCdf, spread: () => "spread by chance alone" },
  negative_binomial: {
    cdf: countCdf,
    spread: (variance) => `spread by chance, and ± ${format(100 * Math.sqrt(variance), 2)}%`,
  },
  own: { cdf: () => null, spread: () => "" },
};
const FAMILY = FAMILIES[likelihood.family];

// A mode's mean, with what lies beyond a floor or a cap moved onto it.
function foldedMean(location, variance) {
  const { floor, cap } = likelihood, shortfall = (bound) => LINK.shortfall(bound, location, variance);
  return (cap === null ? LINK.inverse(location) : cap - shortfall(cap)) + (floor === null ? 0 : shortfall(floor));
}

// The mixture that these parts and the intercept add up to. Its `cdfs` are before any bound or rounding.
function mixture(parts) {
  const [locations, variances, logits] = [0, 1, 2].map((part) =>
    MODES.map((mode) => sum([numbers.intercept, ...parts].map((own) => own[mode][part]))));
  const odds = logits.map((x) => Math.exp(x - largest(logits))), chances = odds.map((x) => x / sum(odds));
  const means = likelihood.points.map((point, mode) => point ?? foldedMean(locations[mode], variances[mode]));
  const cdfs = likelihood.points.map((point, mode) =>
    (point === null ? FAMILY.cdf(locations[mode], variances[mode]) : (y) => +(y >= point)));
  const mean = Math.min(Math.max(sum(MODES.map((mode) => chances[mode] * means[mode])), LOW), HIGH);
  return { locations, variances, logits, chances, means, mean, cdfs };
}

// The least value whose CDF reaches the level, given that one of these modes serves the row.
function quantile({ chances, cdfs, means }, level, modes = MODES) {
  const weights = modes.map((mode) => chances[mode] + 1e-300), total = sum(weights);
  const isReached = (y) => sum(modes.map((mode, i) => weights[i] * cdfs[mode](y))) >= level * total;
  let [low, high] = extent(modes.map((mode) => means[mode]));
  const first = high - low || Math.abs(high) || 1;
  for (let step = first; isReached(low) && step < 1e300; step *= 2) low -= step;
  for (let step = first; !isReached(high) && step < 1e300; step *= 2) high += step;
  for (let step = 0; step < 80; step++) {
    const y = (low + high) / 2;
    [low, high] = isReached(y) ? [low, y] : [y, high];
  }
  const found = likelihood.marks.find((mark) => low < mark && mark <= high) ?? high;
  const y = IS_WHOLE ? Math.ceil(found - 0.5) + 0 : found;
  return y <= LOW + likelihood.half ? LOW : y > HIGH - likelihood.half ? HIGH : y;
}

// The probability that one mode gives to exactly this value, with the tail that a bound gathers.
function massAt({ chances, cdfs }, mode, y) {
  if (!CURVED.includes(mode)) return y === likelihood.points[mode] ? chances[mode] : 0;
  const half = IS_WHOLE ? 0.5 : 0;
  return chances[mode] * ((y >= HIGH ? 1 : cdfs[mode](y + half)) - (y <= LOW ? 0 : cdfs[mode](y - half)));
}
