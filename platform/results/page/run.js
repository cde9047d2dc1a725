// The report of a run.

/** @typedef {TenantSummary & {name: string, colour: string, deadline_seconds?: number}} Tenant */
/** @typedef {ReturnType<typeof runOf>} Run */

/** @param {Required<Parts>} parts */
function runOf(parts) {
  const summary = /** @type {RunSummary} */ (parts["summary.json"]);
  const setup = parts["setup.json"];
  /** @type {Tenant[]} */
  const tenants = setup.tenants.map((tenant, index) =>
    ({...summary.tenants[tenant.name], ...tenant, colour: colourAt(index)}));
  return {
    summary,
    setup,
    tenants,
    tenantsByName: new Map(tenants.map(tenant => [tenant.name, tenant])),
    timeline: parts["spans.json"],
    latencies: parts["latencies.json"],
    activity: numberRows(parts["nodes.csv"]),
  };
}

/** @param {Tenant} tenant */
const tenantTag = ({name, colour}) => nameTag(name, colour);

/** @param {Run} run @returns {Page} */
function runPage(run) {
  const {summary} = run;
  const nodes = summary.nodes?.length ?? 1;
  return {
    kind: "run",
    facts: [`${timeText(summary.simulated_seconds)} simulated`, counted(run.tenants.length, "tenant"),
      nodes > 1 && counted(nodes, "node"), summary.gpus.length > 0 && counted(summary.gpus.length, "GPU"),
      `back end: ${summary.backend}`, summary.card && `kernels timed on ${summary.card}`, `seed ${summary.seed}`],
    sections: [runAnswer(run), timelineSection(run), tenantsSection(run), latencySection(run), utilisationSection(run),
      nodesSection(run), kernelsSection(run), cacheLinesSection(run), platformSection(run),
      noticesSection(summary.notices)],
  };
}

/**
 * The parts of `gpu_seconds`, with their labels and colours.
 * @returns {[string, string, string][]}
 */
const gpuStates = () => [["running", "running kernels", "#3d4d6b"], ["copying", "copying", "#8fa6cf"],
  ["waiting", "waiting for the GPU", RED], ["launching", "launching", "#c5cddb"], ["idle", "idle", FAINT]];

/** @param {Run} run */
function tenantsSection({tenants}) {
  /** @param {Tenant} tenant */
  const gpuTime = ({gpu_seconds: seconds}) => bar(gpuStates().map(([key, label, colour]) =>
    [seconds[key] / seconds.total, colour, `${label}: ${timeText(seconds[key])}`]));
  /** @param {Tenant} tenant */
  const usedGpu = tenant => tenant.gpu_seconds.total > 0;

  return section("Tenants", table(tenants, [
    {title: "tenant", value: tenant => tenant.name, cell: tenantTag},
    {title: "status", value: tenant => tenant.status, cell: ({status, cause = ""}) =>
      element("span", {class: `badge ${status}`, title: cause}, status)},
    {title: "took", value: ({finish_seconds: end, start_seconds: start}) => end && end - start, format: timeText},
    {title: "slowdown", value: tenant => tenant.slowdown, format: factorText},
    {title: "steps", value: tenant => tenant.steps?.count},
    {title: "mean step", value: tenant => tenant.steps?.mean_seconds, format: timeText},
    {title: "p99 latency", value: tenant => tenant.latency?.p99_seconds, format: timeText},
    {title: "missed", value: tenant => tenant.missed_deadlines},
    {title: "waited for a GPU", value: tenant => tenant.wait_seconds.gpu || undefined, format: timeText},
    {title: "waited for a core", value: tenant => tenant.wait_seconds.core || undefined, format: timeText},
    {title: "its time with a GPU", cell: gpuTime,
      value: tenant => usedGpu(tenant) ? tenant.gpu_seconds.running / tenant.gpu_seconds.total : undefined},
  ]), tenants.some(usedGpu) && legend(gpuStates().map(([, label, colour]) => [label, colour])));
}

/**
 * Every tenant's kernels, the longest in all first.
 * @param {Tenant[]} tenants
 */
const kernelsOf = tenants =>
  ranked(tenants.flatMap(tenant => tenant.kernel_table.map(kernel => ({...kernel, tenant}))), row => row.seconds);

/** @param {Run} run */
function kernelsSection({tenants}) {
  const kernels = kernelsOf(tenants);
  if (kernels.length === 0) return false;
  const longest = kernels[0].seconds || 1;
  return section("Kernels", hint("Times are those of each kernel alone on its GPU."), table(kernels, [
    {title: "kernel", value: row => row.name.replace(/^void /, ""), isWide: true},
    {title: "of", value: row => tenants.length > 1 ? row.tenant.name : undefined, cell: row => tenantTag(row.tenant)},
    {title: "launches", value: row => row.launches},
    {title: "each", value: row => row.seconds / row.launches, format: timeText},
    {title: "in all", value: row => row.seconds,
      cell: row => box("with-bar", timeText(row.seconds), bar([[row.seconds / longest, row.tenant.colour]]))},
    {title: "time is", value: row => row.source},
    {title: "limited by", value: row => row.bottleneck},
    {title: "occupancy", value: row => row.counters?.occupancy, format: percentText},
    {title: "lanes", value: row => row.counters?.active_lanes, format: percentText},
    {title: "coalesced", value: row => row.counters?.coalescing, format: percentText},
    {title: "L2 hits", value: row => row.counters?.l2_hit_rate, format: percentText},
    {title: "banks", value: row => row.counters?.bank_conflict_ways, format: ways => `${ways.toFixed(1)}-way`},
  ], 12));
}

/**
 * The cache lines that cores fought over, the worst first.
 * @param {Tenant[]} tenants
 */
const cacheLinesOf = tenants => ranked(
  tenants.flatMap(tenant => (tenant.contended_lines ?? []).map(line => ({...line, tenant}))), row => row.stall_seconds);

/** @param {Run} run */
function cacheLinesSection({tenants}) {
  const lines = cacheLinesOf(tenants);
  return lines.length > 0 && section("Contended cache lines", table(lines, [
    {title: "line", value: line => line.name},
    {title: "of", value: line => line.tenant.name, cell: line => tenantTag(line.tenant)},
    {title: "sharing", value: line => line.sharing},
    {title: "cores", value: line => line.cores.length},
    {title: "transfers", value: line => line.transfers},
    {title: "stalled", value: line => line.stall_seconds, format: timeText},
  ], 8));
}
