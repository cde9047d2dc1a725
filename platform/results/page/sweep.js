// The report of `gpuvp sweep`.

const MOST_CURVES = 6, MOST_COMPARED = 8;

/** @param {Sweep} sweep @returns {Page} */
function sweepPage(sweep) {
  const figures = figuresOf(sweep);
  const headlines = [...worstSlowdown(figures), ...figures.filter(figure => figure.rank < Infinity)];
  const varying = headlines.filter(figure => varies(sweep, figure));
  const shown = varying.length > 0 ? varying : headlines;
  return {
    kind: "sweep",
    facts: [counted(sweep.points.length, "point"),
      ...sweep.keys.map((key, index) => `${shortened(key)}: ${counted(valuesOf(sweep, index).length, "value")}`)],
    sections: [sweepAnswer(sweep, varying), curvesSection(sweep, shown, figures), pointsSection(sweep, shown),
      noticesSection(sweep.notices ?? [])],
  };
}

/** @param {Sweep} sweep @param {number} key */
const valuesOf = (sweep, key) => [...new Set(sweep.points.map(point => point.values[key]))];

/**
 * "sharing" for "gpu.sharing", if no other key ends so. A tenant's key keeps the tenant.
 * @param {Sweep} sweep @param {number} key
 */
function briefKey({keys}, key) {
  const brief = keys.map(name => name.replace(/^(tenants|gpu|cpu|jobs|network)\.(?!count$)/, ""));
  return shortened(brief.filter(name => name === brief[key]).length > 1 ? keys[key] : brief[key]);
}

/** @param {Sweep} sweep @param {SweepPoint} point @param {number[]} keys */
const pointTags = (sweep, point, keys = [...sweep.keys.keys()]) => keys.flatMap((key, place) =>
  [place > 0 && " ", element("code", {}, nameTag(`${briefKey(sweep, key)}=${point.values[key]}`))]);

/**
 * Where a figure is as it is at `point`. A key that makes no difference there is left out.
 * @param {Sweep} sweep @param {Figure} figure @param {SweepPoint} point @returns {Piece[]}
 */
function whereAs(sweep, figure, point) {
  const text = figureText(figure, point);
  const tied = new Set(pointsBy(sweep, figure).filter(other => figureText(figure, other) === text));
  /** @param {number[]} keys */
  const matching = keys => sweep.points.filter(other => keys.every(key => other.values[key] === point.values[key]));
  let telling = [...sweep.keys.keys()];
  for (const key of sweep.keys.keys()) {
    const fewer = telling.filter(other => other !== key);
    if (matching(fewer).every(other => tied.has(other))) telling = fewer;
  }
  const more = tied.size - matching(telling).length;
  return [...pointTags(sweep, point, telling), more > 0 && ` (and at ${counted(more, "other point")})`];
}

/** @param {Sweep} sweep @param {Figure[]} varying */
function sweepAnswer(sweep, varying) {
  const failed = sweep.points.filter(point => point.cause);
  /** @param {SweepPoint} point */
  const misfits = point => point.figures[sweep.figures.indexOf("jobs.status.never_fits")] ?? 0;
  /** @param {Figure} figure */
  function tell(figure) {
    const points = pointsBy(sweep, figure), best = points[0], worst = points[points.length - 1];
    const [good, bad] = figure.better === 0 ? ["at most", "at least"] : ["at best", "at worst"];
    return finding("plain", "The ", strong(figure.title),
      figure.tenant !== undefined && [" of ", nameTag(figure.tenant)],
      ` is ${good} `, strong(figureText(figure, best)), ", with ", whereAs(sweep, figure, best),
      `, and ${bad} ${figureText(figure, worst)}, with `, whereAs(sweep, figure, worst), ".");
  }
  return answerSection(
    firstFindings(failed, point => finding("bad", "The point with ", pointTags(sweep, point), " ",
      strong("failed"), ": ", messageTag(point.cause ?? "")), "points failed"),
    firstFindings(sweep.points.filter(misfits), point => finding("bad", "The point with ", pointTags(sweep, point), " ",
      strong(`leaves out ${counted(misfits(point), "job")}`), " that can never fit."), "points leave out jobs"),
    varying.slice(0, 4).map(tell),
    varying.length === 0 && failed.length < sweep.points.length && finding("plain",
      sweep.points.length - failed.length > 1 ? "The main figures are the same at every point." :
        "Only one point finished, so there is nothing to compare."));
}

/** @param {string} label @param {string[]} choices @param {number} first @param {() => void} changed */
function chooser(label, choices, first, changed) {
  const list = element("select", {}, choices.map(choice => element("option", {}, shortened(choice, 60))));
  list.selectedIndex = first;
  list.addEventListener("change", changed);
  return {list, label: element("label", {}, label, list)};
}

/** @param {Sweep} sweep @param {Figure[]} headlines @param {Figure[]} all */
function curvesSection(sweep, headlines, all) {
  if (all.length === 0 || sweep.keys.length === 0) return false;
  // The key with the most values makes the best curves, if they are quantities.
  const [first] = ranked([...sweep.keys.keys()],
    key => valuesOf(sweep, key).length * (isQuantity(sweep, key) ? 100 : 1));
  const across = chooser("Across ", sweep.keys, first, redraw);
  const figure = chooser("Show ", ["the main figures", ...all.map(figureTitle)], 0, redraw);
  const charts = box("charts");

  function redraw() {
    const chosen = all[figure.list.selectedIndex - 1];
    destroyChartsIn(charts);
    charts.replaceChildren(...(chosen ? [chosen] : headlines.slice(0, MOST_CURVES))
      .map(shown => sweepChart(sweep, shown, across.list.selectedIndex)));
  }
  redraw();
  return section("Curves", box("toolbar", sweep.keys.length > 1 && across.label, figure.label), charts);
}

/** @param {Sweep} sweep @param {number} key */
const isQuantity = (sweep, key) => valuesOf(sweep, key).every(value => /^[\d.]/.test(value));

/**
 * A series for each combination of the other keys.
 * @param {Sweep} sweep @param {Figure} figure @param {number} across
 */
function sweepChart(sweep, figure, across) {
  const places = valuesOf(sweep, across);
  /** @param {SweepPoint} point */
  const others = point => point.values.flatMap((value, key) =>
    key === across ? [] : [`${briefKey(sweep, key)}=${value}`]).join(", ");
  const groups = grouped(sweep.points, others);
  const series = groups.slice(0, PALETTE.length).map((points, index) => ({
    label: others(points[0]) || figure.title,
    colour: colourAt(index),
    style: {pointRadius: 3},
    data: places.map(place => {
      const point = points.find(({values}) => values[across] === place);
      return (point && figure.value(point)) ?? null;
    }),
  }));
  const type = isQuantity(sweep, across) && places.length > 1 ? "line" : "bar";
  return categoryChart(figureTitle(figure), type, places, series, {format: figure.format}, {xTitle: sweep.keys[across],
    note: groups.length > series.length ? `The first ${series.length} of ${groups.length} combinations.` : ""});
}

/** @param {Sweep} sweep @param {Figure[]} headlines */
function pointsSection(sweep, headlines) {
  /** @param {Figure} figure @returns {Column<SweepPoint>} */
  function figureColumn(figure) {
    const best = figure.better !== 0 && varies(sweep, figure) && figureText(figure, pointsBy(sweep, figure)[0]);
    return {
      title: [figure.tenant !== undefined && box("", nameTag(figure.tenant)), figure.title],
      value: figure.value,
      cell: point =>
        element("span", {class: figureText(figure, point) === best ? "best" : ""}, figureText(figure, point)),
    };
  }
  /** @param {SweepPoint} point */
  const outcome = ({cause, folder}) => cause ? element("span", {class: "badge failed", title: cause}, "failed") :
    element("a", {href: `./${folder.split("/").map(encodeURIComponent).join("/")}/report.html`}, "report");

  return section("Comparison", hint("The best of each column is marked. sweep.csv has every figure."),
    table(sweep.points, [
      ...sweep.keys.map((name, key) =>
        ({title: nameTag(name), value: (/** @type {SweepPoint} */ point) => point.values[key]})),
      ...headlines.slice(0, MOST_COMPARED).map(figureColumn),
      {title: "point", value: point => point.cause ?? "", cell: outcome},
    ], 48));
}
