// How long each trace's requests took.

const MOST_HISTOGRAMS = 12;

/** @param {Run} run */
function latencySection({tenants, latencies}) {
  const traces = tenants.filter(tenant => (tenant.latency?.count ?? 0) > 1);
  if (traces.length === 0) return false;
  const shown = traces.length > MOST_HISTOGRAMS ? ranked(traces, tenant => tenant.latency?.p99_seconds ?? 0) : traces;
  return section("Latency",
    hint("From the arrival of a request to the end of its step.",
      traces.length > MOST_HISTOGRAMS && ` These are the ${MOST_HISTOGRAMS} slowest of ${traces.length} tenants.`),
    box("charts",
      shown.slice(0, MOST_HISTOGRAMS).map(tenant => latencyChart(tenant, latencies[tenant.name]))));
}

/** @param {Tenant} tenant @param {number[]} counts in equal bins from zero to the longest */
function latencyChart(tenant, counts) {
  const {p50_seconds: median, p99_seconds: p99, max_seconds: longest} = /** @type {Distribution} */ (tenant.latency);
  const deadline = tenant.deadline_seconds ?? Infinity;
  const merged = Math.ceil((counts.length - counts.findIndex(count => count > 0)) / 50);
  const width = merged * longest / counts.length;
  /** @type {Point[]} */
  const bins = [];
  for (let first = 0; first < counts.length; first += merged) {
    bins.push({x: (first / merged + 0.5) * width, y: sum(counts.slice(first, first + merged))});
  }

  // The axis leaves out the empty bins at the start, but has room enough for a lone bar to look narrow.
  const showsDeadline = deadline < 2 * longest;
  const shortest = Math.min(bins.find(bin => bin.y > 0)?.x ?? 0, deadline);
  const end = Math.max(longest, showsDeadline ? deadline : 0), margin = end / 25;
  const start = Math.max(0, shortest - margin);
  const x = scaleOf({format: timeText, most: end + margin}, end);

  /** @type {[label: string, seconds: number, colour: string][]} */
  const marks = [["median", median, INK], ["p99", p99, INK]];
  if (showsDeadline) marks.push(["deadline", deadline, RED]);
  const style = {barPercentage: 0.9, categoryPercentage: 1,
    backgroundColor: bins.map(bin => bin.x > deadline ? RED : tenant.colour)};
  const y = scaleOf({format: numberText, title: "requests"}, 0);
  return chart(tenant.name, "bar", [{label: "requests", colour: tenant.colour, data: bins, style}], {
    scales: {
      x: {...x, min: start, beginAtZero: false, offset: false, grid: {display: false},
        ticks: {...x.ticks, stepSize: roundStep((end + margin - start) / 7)}},
      y: {...y, grace: "25%", ticks: {precision: 0, maxTicksLimit: 6}},
    },
    tooltip: {label: seriesLabel(numberText), title: (/** @type {TooltipItem[]} */ [{parsed}]) =>
      `${timeText(parsed.x - width / 2)} to ${timeText(parsed.x + width / 2)}`},
    draw: drawn => marks.forEach((mark, place) => drawMark(drawn, place, ...mark)),
    note: `Median ${timeText(median)}, p99 ${timeText(p99)}, longest ${timeText(longest)}.`,
  });
}

/**
 * A named upright line. The names are one below the other, so that near ones stay apart.
 * @param {Chart} drawn @param {number} place @param {string} label @param {number} value @param {string} colour
 */
function drawMark(drawn, place, label, value, colour) {
  const {ctx, chartArea: {left, top, bottom}} = drawn;
  const x = drawn.scales.x.getPixelForValue(value), y = top + 2 + 12 * place;
  drawGuide(drawn, {x, y}, {x, y: bottom}, colour);
  ctx.save();
  ctx.fillStyle = colour;
  ctx.textBaseline = "top";
  ctx.textAlign = x < left + 60 ? "left" : "right";
  ctx.fillText(` ${label} `, x, y);
  ctx.restore();
}
