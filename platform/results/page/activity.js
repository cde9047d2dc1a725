// The nodes over time, from the rows of nodes.csv.

/** @typedef {Record<string, number>} ActivityRow */

/**
 * The rows of each of some sixty stretches of time. With more, a curve shows single kernels and messages as noise.
 * @param {Run} run
 */
function periodsOf({activity}) {
  const spans = grouped(activity, row => String(row.start_seconds));
  const joined = Math.ceil(spans.length / 70);
  return spans.flatMap((_, first) => first % joined === 0 ? [spans.slice(first, first + joined).flat()] : []);
}

/** @param {ActivityRow[]} rows @param {string} column @param {(row: ActivityRow) => number} weight */
const weightedMean = (rows, column, weight = row => row.end_seconds - row.start_seconds) =>
  sum(rows.map(row => weight(row) * (row[column] || 0))) / sum(rows.map(weight));

/** @param {ActivityRow[][]} periods @param {(rows: ActivityRow[]) => number} figure @returns {Point[]} */
const overTime = (periods, figure) =>
  periods.map(rows => ({x: (rows[0].start_seconds + rows[rows.length - 1].end_seconds) / 2, y: figure(rows)}));

/** @param {Run} run */
const timeAxis = run => ({format: timeText, most: run.summary.simulated_seconds});

/**
 * The columns for what was busy, with their names and colours.
 * @param {Run} run
 */
const busyParts = run => [["gpu_utilization", "GPUs", colourAt(0)], ["core_utilization", "Cores", colourAt(2)]]
  .filter(([column]) => run.activity.some(row => row[column] > 0));

/** @param {Run} run */
function utilisationSection(run) {
  const periods = periodsOf(run);
  const charts = busyParts(run).map(([column, name, colour]) => lineChart(`${name} busy`,
    [area("busy", colour, overTime(periods, rows => weightedMean(rows, column)))], timeAxis(run), shareAxis()));
  return periods.length > 1 && charts.length > 0 && section("Utilisation",
    hint("The mean of all GPUs, and of all cores. A GPU is busy while a kernel runs, and a core also while it polls ",
      "or waits for a message."),
    box("charts", charts));
}

/** @param {Run} run */
function nodesSection(run) {
  const nodes = (run.summary.nodes ?? []).map((node, number) => ({...node, number}));
  if (nodes.length < 2) return false;
  const periods = periodsOf(run);
  /** @param {ActivityRow[]} rows */
  const latency = rows => weightedMean(rows, "mean_latency_seconds", row => row.messages_received);
  /**
   * @param {string} title @param {(rows: ActivityRow[]) => number} figure
   * @param {Format} format @param {string} note
   */
  const curve = (title, figure, format, note) => lineChart(title,
    [{label: title, colour: colourAt(3), data: overTime(periods, figure), style: {pointRadius: 1.5}}],
    timeAxis(run), {format}, note);
  const hasMessages = nodes.some(node => node.messages_sent > 0);

  return section("Nodes", box("charts",
    busyParts(run).map(([column, name, colour]) => heatMap(run, `${name} busy`, colour, row => row[column])),
    hasMessages && [
      heatMap(run, "Computing, and not waiting for messages", colourAt(1),
        row => row.compute_seconds / (row.compute_seconds + row.communication_seconds)),
      curve("Message latency", latency, timeText, "The mean of the messages that arrived."),
      curve("Load imbalance", rows => weightedMean(rows, "load_imbalance"), finePercentText,
        "How much longer the busiest node computed than the mean node."),
    ]),
  table(nodes, [
    {title: "node", value: node => node.number},
    {title: "state", value: node => node.state},
    {title: "cores busy", value: node => node.core_utilization, format: percentText},
    {title: "GPUs busy", value: node => node.gpu_utilization, format: percentText},
    {title: "messages", value: node => node.messages_sent},
    {title: "sent", value: node => node.sent_bytes, format: bytesText},
    {title: "mean latency", value: node => node.mean_latency_seconds, format: timeText},
    {title: "computing", value: node => node.compute_seconds, format: timeText},
    {title: "communicating", value: node => node.communication_seconds, format: timeText},
    {title: "load", value: node => node.load, format: factorText},
  ], 8));
}

/**
 * A strip for each node, as dark at each time as a share is high.
 * @param {Run} run @param {string} title @param {string} colour @param {(row: ActivityRow) => number} shareOf
 */
function heatMap(run, title, colour, shareOf) {
  const nodes = run.summary.nodes?.length ?? 1;
  const step = Math.max(1, roundStep(nodes / 8));
  const y = {
    type: "linear", min: -0.5, max: nodes - 0.5, reverse: true, grid: {display: false},
    title: {display: true, text: "node"},
    afterBuildTicks: (/** @type {{ticks: object[]}} */ scale) => {
      scale.ticks = Array.from({length: Math.ceil(nodes / step)}, (_, index) => ({value: index * step}));
    },
    ticks: {callback: numberText},
  };
  /** @param {Chart} drawn */
  function draw({ctx, scales}) {
    for (const row of run.activity) {
      const [left, right] = [row.start_seconds, row.end_seconds].map(at => Math.round(scales.x.getPixelForValue(at)));
      const [top, bottom] = [row.node - 0.5, row.node + 0.5].map(at => Math.round(scales.y.getPixelForValue(at)));
      ctx.fillStyle = tint(colour, shareOf(row) || 0);
      ctx.fillRect(left, top, right - left, bottom - top - (nodes <= 16 ? 1 : 0));
    }
  }
  const style = `background: linear-gradient(90deg, ${tint(colour, 0)}, ${colour})`;
  const note = ["0%", element("i", {class: "ramp", style}), "100%"];
  const x = scaleOf(timeAxis(run), run.summary.simulated_seconds);
  return chart(title, "scatter", [], {scales: {x, y}, draw, note});
}
