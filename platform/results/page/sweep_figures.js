// The figures of a sweep, which are named by their places in summary.json, as in "tenants.web.latency.p99_seconds".

/**
 * @typedef {object} Figure
 * @property {string} title
 * @property {string} [tenant]
 * @property {Format} format
 * @property {number} better  1 if more is better, -1 if less is, or 0
 * @property {number} rank  the lowest is the likeliest to be the answer. Infinity if it is shown only on request
 * @property {(point: SweepPoint) => number | undefined} value
 */

/**
 * In the order of their ranks.
 * @returns {[key: string, title: string, format: Format, better: number][]}
 */
const headlineFigures = () => [
  ["missed_deadlines", "number of missed deadlines", numberText, -1],
  ["slowdown", "slowdown", factorText, -1],
  ["latency.p99_seconds", "p99 latency", timeText, -1],
  ["finish_seconds", "finishing time", timeText, -1],
  ["steps_per_second", "throughput", rate => `${numberText(rate)} steps/s`, 1],
  ["jobs.wait.mean_seconds", "mean wait", timeText, -1],
  ["jobs.gpu_allocation", "GPU allocation", finePercentText, 1],
  ["jobs.wait.p99_seconds", "p99 wait", timeText, -1],
  ["jobs.completion.mean_seconds", "mean completion time", timeText, -1],
  ["jobs.gpu_fragmentation", "GPU fragmentation", finePercentText, -1],
  ["jobs.fairness", "fairness", numberText, 1],
  ["gpus.utilization", "GPU utilisation", finePercentText, 0],
  ["load_imbalance", "load imbalance", finePercentText, -1],
];

/** A tenant's name may have dots in it, so it is found by what follows it. */
const NESTED_FIGURE = /\.((?:steps|latency)\.(?:count|(?:mean|max|p\d+)_seconds)|wait_seconds\.(?:gpu|core))$/;

/**
 * The most telling first.
 * @param {Sweep} sweep @returns {Figure[]}
 */
function figuresOf(sweep) {
  const headlines = headlineFigures();
  const figures = sweep.figures.map((name, index) => {
    const isOfTenant = name.startsWith("tenants.");
    const key = isOfTenant ? NESTED_FIGURE.exec(name)?.[1] ?? name.slice(name.lastIndexOf(".") + 1) : name;
    const rank = headlines.findIndex(([known]) => known === key);
    const [, title, format, better] =
      headlines[rank] ?? [key, key, key.includes("_seconds") ? timeText : numberText, 0];
    return {
      title, format, better,
      tenant: isOfTenant ? name.slice("tenants.".length, -key.length - 1) : undefined,
      rank: rank < 0 ? Infinity : rank,
      value: (/** @type {SweepPoint} */ point) => point.figures[index] ?? undefined,
    };
  });
  return ranked(figures, figure => -Math.min(figure.rank, headlines.length));
}

/** @param {Figure} figure */
const figureTitle = ({tenant, title}) => tenant === undefined ? title : `${shortened(tenant)}: ${title}`;

/**
 * The points that have the figure, the best first.
 * @param {Sweep} sweep @param {Figure} figure
 */
const pointsBy = (sweep, figure) => ranked(sweep.points.filter(point => figure.value(point) !== undefined),
  point => (figure.better || 1) * (figure.value(point) ?? 0));

/** @param {Figure} figure @param {SweepPoint} point */
const figureText = (figure, point) => figure.format(figure.value(point) ?? NaN);

/**
 * Whether it differs between points by enough to be seen.
 * @param {Sweep} sweep @param {Figure} figure
 */
const varies = (sweep, figure) => new Set(pointsBy(sweep, figure).map(point => figureText(figure, point))).size > 1;

/**
 * The highest of the tenants' slowdowns, which says how fair a point is.
 * @param {Figure[]} figures @returns {Figure[]}
 */
function worstSlowdown(figures) {
  const slowdowns = figures.filter(figure => figure.title === "slowdown");
  /** @param {SweepPoint} point */
  const value = point => greatest(slowdowns.map(figure => figure.value(point) ?? 0)) || undefined;
  return slowdowns.length > 1 ? [{title: "highest slowdown", format: factorText, better: -1, rank: -1, value}] : [];
}
