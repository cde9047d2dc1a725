// Charts, drawn by Chart.js.

/** @typedef {{x: number, y: number}} Point */
/** @typedef {{label: string, colour: string, data: Point[] | (number | null)[], style?: object}} Series */
/**
 * An axis of numbers. `most` ends it.
 * @typedef {{format: Format, title?: string, most?: number}} Axis
 */

/** @param {Axis} axis @param {number} reach the greatest value on it */
function scaleOf({format, title, most}, reach) {
  // Round numbers of seconds are not round numbers of hours.
  const unit = format === timeText ? unitFor(TIME_UNITS, reach > 2 ? reach / 4 : reach) : undefined;
  /** @type {Format} */
  const callback = value => unit ? inUnit(value, unit) : withoutTrailingZeros(format(value));
  const stepSize = unit && reach > 0 ? unit[0] * roundStep(reach / unit[0] / 7) : undefined;
  return {
    type: "linear",
    beginAtZero: true,
    max: most,
    title: {display: Boolean(title), text: title},
    ticks: {callback, stepSize, includeBounds: false, maxRotation: 0, maxTicksLimit: 9},
    grid: {drawBorder: false},
  };
}

/** @param {string} title */
function logTimeScale(title) {
  const round = TIME_UNITS.flatMap(([size]) => size < 1 ? [size, 10 * size, 100 * size] : [size, 10 * size]);
  /** @param {{min: number, max: number, ticks: object[]}} scale */
  function afterBuildTicks(scale) {
    scale.ticks = round.filter(value => value >= 0.99 * scale.min && value <= 1.01 * scale.max).map(value => ({value}));
  }
  return {type: "logarithmic", afterBuildTicks, title: {display: true, text: title}, ticks: {callback: timeText},
    grid: {drawBorder: false}};
}

/** @param {Series[]} series @param {"x" | "y"} axis */
const reachOf = (series, axis) =>
  greatest(series.flatMap(({data}) => data.map(point => (typeof point === "object" ? point?.[axis] : point) ?? 0)));

/**
 * @param {string} title
 * @param {string} type  Chart.js's
 * @param {Series[]} series
 * @param {{scales: object, tooltip?: object, draw?: (chart: Chart) => void, labels?: string[], note?: Content}} more
 */
function chart(title, type, series, {scales, tooltip, draw, labels, note}) {
  const canvas = element("canvas", {role: "img", "aria-label": title});
  const datasets = series.map(({label, colour, data, style}) => ({
    label: shortened(label, 60), data, borderColor: colour, backgroundColor: colour,
    borderWidth: type === "bar" ? 0 : 2, pointRadius: 0, maxBarThickness: 56, ...style,
  }));
  const options = {
    scales,
    maintainAspectRatio: false,
    interaction: {mode: type === "scatter" ? "nearest" : "index", intersect: false},
    plugins: {legend: {display: false}, tooltip: {enabled: Boolean(tooltip), callbacks: tooltip}},
  };
  const plugins = [{afterDatasetsDraw: draw}];
  // By then the canvas is in the page, and has its size.
  queueMicrotask(() => new Chart(canvas, {type, data: {labels, datasets}, options, plugins}));
  return element("figure", {}, element("figcaption", {title}, shortened(title, 120)), box("plot", canvas),
    series.length > 1 && legend(series.map(({label, colour}) => [label, colour])), note && hint(note));
}

/** @typedef {{dataset: {label: string}, parsed: Point, raw: {name?: string}}} TooltipItem */

/** @param {Format} format */
const seriesLabel = format => (/** @type {TooltipItem} */ item) => `${item.dataset.label}: ${format(item.parsed.y)}`;

/** @param {Axis} x @param {Axis} y */
const curveTooltip = (x, y) =>
  ({title: (/** @type {TooltipItem[]} */ [item]) => x.format(item.parsed.x), label: seriesLabel(y.format)});

/**
 * Curves over an axis of numbers.
 * @param {string} title @param {Series[]} series @param {Axis} x @param {Axis} y
 */
function lineChart(title, series, x, y, note = "") {
  const end = reachOf(series, "x");
  return chart(title, "line", series, {
    scales: {x: scaleOf({most: end, ...x}, end), y: scaleOf(y, reachOf(series, "y"))},
    tooltip: curveTooltip(x, y),
    note,
  });
}

/**
 * Bars or curves over named places.
 * @param {string} title @param {"bar" | "line"} type @param {string[]} labels @param {Series[]} series @param {Axis} y
 * @param {{xTitle?: string, range?: object, draw?: (chart: Chart) => void, note?: string}} more
 */
function categoryChart(title, type, labels, series, y, {xTitle = "", range, draw, note} = {}) {
  const x = {type: "category", grid: {display: false}, title: {display: Boolean(xTitle), text: shortened(xTitle, 60)}};
  return chart(title, type, series, {
    labels: labels.map(label => shortened(label, 20)),
    scales: {x, y: {...scaleOf(y, reachOf(series, "y")), ...range}},
    tooltip: {label: seriesLabel(y.format)},
    draw,
    note,
  });
}

/**
 * A dashed line in a chart, between two of its pixels.
 * @param {Chart} chart @param {Point} from @param {Point} to
 */
function drawGuide({ctx}, from, to, colour = INK) {
  ctx.save();
  ctx.strokeStyle = colour;
  ctx.lineWidth = 1;
  ctx.setLineDash([4, 3]);
  ctx.beginPath();
  ctx.moveTo(from.x, from.y);
  ctx.lineTo(to.x, to.y);
  ctx.stroke();
  ctx.restore();
}

/**
 * A series that is filled down to the axis.
 * @param {string} label @param {string} colour @param {Point[]} data
 */
const area = (label, colour, data) =>
  ({label, colour, data, style: {fill: true, backgroundColor: `${colour}22`, borderWidth: 1.5}});

/** @param {HTMLElement} holder */
function destroyChartsIn(holder) {
  for (const canvas of holder.querySelectorAll("canvas")) Chart.getChart(canvas)?.destroy();
}

/** An axis from 0 to 100%. */
const shareAxis = () => ({format: percentText, most: 1});
