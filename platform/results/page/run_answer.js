// What a run found, in sentences: the worst news first.

/** A tenant with less of a slowdown counts as not slowed. */
const NOTABLE_SLOWDOWN = 1.02;

/** @param {Run} run */
function runAnswer(run) {
  const {tenants} = run;
  const failed = tenants.filter(tenant => tenant.status === "failed");
  const late = ranked(tenants.filter(tenant => tenant.missed_deadlines), tenant => tenant.missed_deadlines ?? 0);
  const slowed = tenants.filter(tenant => (tenant.slowdown ?? 0) >= NOTABLE_SLOWDOWN);
  const unharmed = tenants.filter(tenant => tenant.slowdown && !slowed.includes(tenant));
  const untold = tenants.filter(tenant => !failed.includes(tenant) && (tenants.length === 1 || !tenant.slowdown));
  const punctual = tenants.filter(tenant => tenant.missed_deadlines === 0 && tenant.steps?.count);

  return answerSection(
    firstFindings(failed, tenant =>
      finding("bad", tenantTag(tenant), " ", strong("failed"), ": ", messageTag(tenant.cause ?? "")), "tenants failed"),
    firstFindings(late, deadlineFinding, "tenants missed deadlines"),
    firstFindings(ranked(slowed, tenant => tenant.slowdown ?? 0), tenant => slowdownFinding(run, tenant),
      "tenants were slowed"),
    firstFindings(untold, outcomeFinding, "tenants have no slowdown"),
    tenants.length > 1 && unharmed.length > 0 &&
      finding("good", listed(unharmed.map(tenantTag)), unharmed.length > 1 ? " were" : " was", " not slowed."),
    punctual.length > 0 && finding("good", listed(punctual.map(tenantTag)), " met every deadline."),
    nodeFindings(run.summary),
    falseSharingFinding(tenants),
    tenants.length === 1 && kernelFinding(tenants[0]),
    gpuFinding(run.summary));
}

/** @param {Tenant} tenant */
function deadlineFinding(tenant) {
  const {latency, missed_deadlines: missed = 0, deadline_seconds: deadline = 0} = tenant;
  return finding("bad", tenantTag(tenant), " ", strong(`missed ${counted(missed, "deadline")}`),
    ` of ${timeText(deadline)}. `, latency?.count ?
      `It served ${counted(latency.count, "request")}, 99% of them within ${timeText(latency.p99_seconds)}.` :
      "It served no request.");
}

/** @param {Run} run @param {Tenant} tenant */
function slowdownFinding(run, tenant) {
  const slowdown = tenant.slowdown ?? 1;
  const took = (tenant.finish_seconds ?? run.summary.simulated_seconds) - tenant.start_seconds;
  const lost = (tenant.steps ? tenant.steps.count * tenant.steps.mean_seconds : took) * (1 - 1 / slowdown);
  // A wait that is a small part of the time lost would only mislead.
  const waits = /** @type {const} */ (["gpu", "core"]).filter(what => tenant.wait_seconds[what] >= lost / 10);
  const waiter = tenant.ranks ? `Its ${tenant.ranks.length} ranks together` : "It";
  const reasons = waits.map((what, index) => [
    index > 0 ? ", and " : `${waiter} waited `, timeText(tenant.wait_seconds[what]),
    what === "gpu" ? " for a GPU" : " for a core",
    ...behindWhom(run, tenant, tenant[`${what}_wait_seconds_behind`])]);
  return finding("warning", tenantTag(tenant), " took ", strong(`${factorText(slowdown)} as long`), " as alone",
    tenant.steps ? `, at ${timeText(tenant.steps.mean_seconds)} a step. ` : ". ",
    waits.length > 0 ? [...reasons, "."] : "It seldom waited for a GPU or a core: the work itself went slower.");
}

/** @param {Run} run @param {Tenant} waiter @param {Record<string, number>} secondsBehind @returns {Piece[]} */
function behindWhom(run, waiter, secondsBehind) {
  const all = ranked(Object.entries(secondsBehind), ([, seconds]) => seconds).filter(([, seconds]) => seconds > 0);
  if (all.length === 0) return [];
  const tags = all.map(([name]) =>
    name === waiter.name ? "itself" : nameTag(name, run.tenantsByName.get(name)?.colour));
  const isMostlyOne = all.length > 1 && all[0][1] > 2 / 3 * sum(all.map(([, seconds]) => seconds));
  return isMostlyOne ? [", mostly behind ", tags[0]] : [", behind ", ...listed(tags, 3)];
}

/** @param {Tenant} tenant */
function outcomeFinding(tenant) {
  const {steps, finish_seconds: end} = tenant;
  const isFinished = tenant.status === "finished" && end !== undefined;
  return finding(isFinished ? "good" : "plain", tenantTag(tenant),
    isFinished ? [" ", strong(`finished in ${timeText(end - tenant.start_seconds)}`), "."] :
      " had not finished when the run stopped.",
    steps && ` It completed ${counted(steps.count, "step")}`,
    steps && (steps.count > 0 ? `, at ${timeText(steps.mean_seconds)} each.` : "."));
}

/** @param {Tenant} tenant */
function kernelFinding({kernels, kernel_seconds: seconds, kernel_table: [longest]}) {
  return kernels > 0 && seconds > 0 && finding("plain", `Its ${counted(kernels, "kernel")} took ${timeText(seconds)}, `,
    `${percentText(longest.seconds / seconds)} of it in `, nameTag(longest.name),
    longest.bottleneck && [", which is limited by ", strong(longest.bottleneck)], ".");
}

/** @param {Tenant[]} tenants */
function falseSharingFinding(tenants) {
  const line = cacheLinesOf(tenants).find(({sharing}) => sharing === "false");
  return line && finding("warning", strong("False sharing"), " of ", nameTag(line.name), " stalled the cores of ",
    tenantTag(line.tenant), ` for ${timeText(line.stall_seconds)}.`);
}

/** @param {RunSummary} summary */
function gpuFinding({gpus}) {
  const shares = gpus.map(gpu => gpu.utilization), switches = sum(gpus.map(gpu => gpu.switches));
  if (greatest(shares) === 0) return false;
  const [least, most] = [Math.min(...shares), greatest(shares)].map(percentText);
  return finding("plain", gpus.length === 1 ? `The GPU (${gpus[0].model}, ${gpus[0].sharing}) was` :
    `The ${gpus.length} GPUs were`, ` busy ${least === most ? most : `${least} to ${most}`} of the time`,
  switches > 0 && `, with ${numberText(switches)} context switch${switches > 1 ? "es" : ""}`, ".");
}

/** @param {RunSummary} summary */
function nodeFindings({nodes = [], load_imbalance: imbalance = 0}) {
  const failed = nodes.flatMap((node, number) => node.state === "failed" ? [`${number}`] : []);
  const communicating = sum(nodes.map(node => node.communication_seconds));
  const computing = sum(nodes.map(node => node.compute_seconds));
  const busiest = nodes.indexOf(ranked(nodes, node => node.load ?? 0)[0]);
  return [
    failed.length > 0 && finding("bad", failed.length > 1 ? "Nodes " : "Node ", listed(failed, 8), " failed."),
    communicating > 0 && imbalance >= 0.1 && finding("warning", `Node ${busiest} computed `,
      strong(`${percentText(imbalance)} longer`), " than the mean node."),
    communicating > 0 && finding("plain", "Processes spent ",
      strong(percentText(communicating / (communicating + computing))), " of their time waiting for messages.",
      ` They sent ${bytesText(sum(nodes.map(node => node.sent_bytes)))} in `,
      `${counted(sum(nodes.map(node => node.messages_sent)), "message")}.`),
  ];
}
