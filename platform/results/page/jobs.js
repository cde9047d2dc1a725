// The report of a job log on a cluster.

/** @param {JobsSummary} summary @param {Record<string, number>[]} rows of cluster.csv @returns {Page} */
function jobsPage(summary, rows) {
  const {jobs, cluster} = summary;
  return {
    kind: "run of a job log",
    facts: [jobs.log, counted(jobs.count, "job"), counted(cluster.nodes, "node"),
      cluster.gpus > 0 && counted(cluster.gpus, "GPU"), jobs.queue && `queue: ${jobs.queue}`,
      `placement: ${jobs.placement}`],
    sections: [jobsAnswer(summary), clusterSection(summary, rows), waitsSection(summary), usersSection(summary),
      clusterDiagram(cluster.groups), noticesSection([...new Set([...summary.notices, ...jobs.assumptions ?? []])])],
  };
}

/** @param {JobsSummary} summary */
function jobsAnswer({jobs, cluster, simulated_seconds: simulated = 0}) {
  const {wait, status, fill, mean_stretch: stretch = 1} = jobs;
  const statuses = Object.entries(status).flatMap(([name, count]) =>
    count ? [`${numberText(count)} ${JOB_STATUS_WORDS[name] ?? name}`] : []);
  const [what, allocation = 0] = cluster.gpus > 0 ? ["GPUs", jobs.gpu_allocation] : ["cores", jobs.cpu_allocation];
  const total = sum(Object.values(status).map(count => count ?? 0));
  const [worstOff] = ranked(jobs.users ?? [], user => user.mean_wait_seconds ?? 0);

  return answerSection(
    wait?.count ? waitFinding(wait) : false,
    finding("plain", fill !== undefined && `With requests for ${percentText(fill)} of them, `,
      strong(`${finePercentText(allocation)} of the ${what}`), ` were allocated${fill ? "" : " on average"}.`,
      Boolean(jobs.gpu_fragmentation) &&
        ` Another ${finePercentText(jobs.gpu_fragmentation ?? 0)} were free, but of no use to the typical job.`),
    stretch >= NOTABLE_SLOWDOWN &&
      finding("warning", "Once started, the mean job took ", strong(`${factorText(stretch)} as long`), " as alone."),
    (jobs.users?.length ?? 0) > 1 && Boolean(worstOff.mean_wait_seconds) && finding("plain", "The jobs of ",
      nameTag(worstOff.name), ` waited longest, ${timeText(worstOff.mean_wait_seconds ?? 0)} on average.`,
      jobs.fairness !== undefined && ` Fairness between users is ${jobs.fairness.toFixed(2)}, where 1 is even.`),
    total > 0 && finding("plain", simulated > 0 ? `After ${timeText(simulated)}, ` : "In the end, ",
      total > 1 && status.finished === total ? `all ${counted(total, "job")} had finished` :
        [`of ${counted(total, "job")}`, fill !== undefined && " drawn from the log", ", ", ...listed(statuses, 9)],
      "."),
    firstFindings(jobs.never_fit ?? [], ({count, reason}) =>
      finding("bad", strong(`${counted(count, "job")} can never run`), ": ", messageTag(reason)),
    "reasons are in summary.json"));
}

/** @type {Record<string, string | undefined>} */
const JOB_STATUS_WORDS = {
  running: "still ran", waiting: "still waited", not_submitted: "had yet to come", never_fits: "fitted no node",
  never_started: "had no run time in the log", placed: "found a place", no_room: "found no room",
};

/** @param {Distribution} wait */
function waitFinding({mean_seconds: average, p50_seconds: median, p99_seconds: p99, max_seconds: longest}) {
  if (longest === 0) return finding("good", strong("No job waited."));
  return finding("warning", "Jobs ", strong(`waited ${timeText(average)}`), " on average. Half started ",
    median > 0 ? `within ${timeText(median)}` : "at once", p99 > 0 && `, and 99% within ${timeText(p99)}`,
    `. The longest wait was ${timeText(longest)}.`);
}

/** @param {JobsSummary} summary @param {Record<string, number>[]} rows */
function clusterSection({jobs, cluster}, rows) {
  if (rows.length < 2) return false;
  const isFilled = jobs.fill !== undefined;
  const x = isFilled ? {format: percentText, title: "GPUs requested"} : {format: timeText};
  /** @param {string} column @param {string} [whole] the column that it is a share of */
  const curve = (column, whole) => rows.map(row => ({
    x: isFilled ? row.requested_gpus / cluster.gpus : row.start_seconds,
    y: row[column] / (whole ? row[whole] : 1),
  }));
  const percentAxis = {format: finePercentText};
  /** @param {string} column */
  const has = column => rows.some(row => row[column] > 0);
  const allocated = [["allocated_gpus", "gpus", "GPUs", colourAt(0)], ["allocated_cpus", "cpus", "cores", colourAt(2)]]
    .filter(([column]) => has(column))
    .map(([column, whole, label, colour]) => area(label, colour, curve(column, whole)));

  return section(isFilled ? "As the cluster fills" : "Over time", box("charts",
    has("waiting_jobs") && !isFilled &&
      lineChart("Queue length", [area("waiting jobs", colourAt(1), curve("waiting_jobs"))], x, {format: numberText}),
    allocated.length > 0 &&
      lineChart(`Allocated ${allocated.map(({label}) => label).join(" and ")}`, allocated, x, percentAxis),
    has("fragmented_gpus") &&
      lineChart("Fragmentation", [area("GPUs", colourAt(3), curve("fragmented_gpus", "gpus"))], x,
        percentAxis, "The share of the GPUs that is free, but of no use to a job drawn at random from the log."),
    !isFilled &&
      lineChart("Running jobs", [area("running jobs", GREY, curve("running_jobs"))], x, {format: numberText})));
}

/** @param {JobsSummary} summary */
function waitsSection({jobs}) {
  const rows = [{title: "wait", times: jobs.wait}, {title: "completion time", times: jobs.completion}]
    .flatMap(({title, times}) => times?.count ? [{title, ...times}] : []);
  const x = {...shareAxis(), title: "share of the jobs"};
  const series = rows.filter(row => row.max_seconds > 0).map(({title, quantiles_seconds: quantiles = []}) => ({
    label: title,
    colour: colourAt(title === "wait" ? 1 : 0),
    data: quantiles.map((seconds, place) => ({x: place / (quantiles.length - 1), y: seconds > 0 ? seconds : NaN})),
  }));
  return rows.length > 0 && section("Waits", box("charts",
    series.length > 0 && chart(`Jobs by their ${series.map(({label}) => label).join(" and ")}`, "line", series, {
      scales: {x: scaleOf(x, 1), y: logTimeScale("at most")},
      tooltip: curveTooltip(x, {format: timeText}),
      note: "A curve starts where its times are no longer zero.",
    }),
    table(rows, [
      {title: "from submission", value: row => row.title},
      {title: "mean", value: row => row.mean_seconds, format: timeText},
      {title: "median", value: row => row.p50_seconds, format: timeText},
      {title: "p99", value: row => row.p99_seconds, format: timeText},
      {title: "longest", value: row => row.max_seconds, format: timeText},
    ])));
}

/** @param {JobsSummary} summary */
function usersSection({jobs: {users = []}}) {
  if (users.length < 2) return false;
  const mostUsed = greatest(users.map(user => user.gpu_seconds));
  const longestWait = greatest(users.map(user => user.mean_wait_seconds ?? 0));
  return section("Fairness by user", table(users, [
    {title: "user", value: user => user.name},
    {title: "jobs", value: user => user.jobs},
    {title: "GPU hours", value: user => mostUsed > 0 ? user.gpu_seconds : undefined, cell: ({gpu_seconds: used}) =>
      box("with-bar", numberText(used / 3600), bar([[used / mostUsed, colourAt(0)]]))},
    {title: "mean wait", value: user => user.mean_wait_seconds, cell: ({mean_wait_seconds: wait = 0}) =>
      box("with-bar", timeText(wait), bar([[wait / (longestWait || 1), colourAt(1)]]))},
    {title: "mean slowdown, with the wait", value: user => user.mean_slowdown, format: factorText},
  ], 12));
}

/** @param {NodeGroup[]} groups */
function clusterDiagram(groups) {
  const largest = ranked(groups, group => group.nodes).slice(0, 18), rest = groups.length - largest.length;
  return section("Cluster", hint("Each kind of node, with what one of them has."), box("groups", largest.map(group =>
    block(group.gpus > 0 ? "gpu" : "cpu", counted(group.nodes, "node"),
      group.cores !== undefined && counted(group.cores, "core"),
      group.memory_bytes !== undefined && bytesText(group.memory_bytes),
      group.gpus > 0 && [`${group.gpus} × `, nameTag(group.gpu_type || "GPU")], group.gpus > 0 && group.sharing))),
  rest > 0 && hint(`${counted(rest, "rarer kind")} of node are left out.`));
}
