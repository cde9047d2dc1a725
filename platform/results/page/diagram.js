// The block diagram. Nodes that are built alike are drawn once, so that it stays readable for any number of them.

const MOST_NODE_KINDS = 6;

/** @param {string} classes @param {Content} title @param {Content[]} lines */
const block = (classes, title, ...lines) =>
  box(`block ${classes}`, strong(title), lines.map(line => line ? box("", line) : false));

/** @param {Link} link */
const linkText = link => `${rateText(link.bytes_per_second)}, ${timeText(link.latency_seconds)}`;

/**
 * "0–3, 8".
 * @param {number[]} numbers in order
 */
function rangesText(numbers) {
  const firsts = numbers.filter((number, index) => numbers[index - 1] !== number - 1);
  const lasts = numbers.filter((number, index) => numbers[index + 1] !== number + 1);
  return firsts.map((first, index) => first === lasts[index] ? first : `${first}–${lasts[index]}`).join(", ");
}

/** @typedef {{number: number, cores: CoreSummary[], gpus: (GpuSummary & Card)[]}} DrawnNode */

/** @param {Run} run */
function platformSection(run) {
  const {summary, setup} = run;
  const gpus = summary.gpus.map((gpu, index) => ({...gpu, ...setup.gpus[index]}));
  /** @type {DrawnNode[]} */
  const nodes = grouped(summary.cores, core => String(core.node)).map((cores, number) =>
    ({number, cores, gpus: gpus.filter(gpu => gpu.node === number)}));
  const kinds = grouped(nodes, node =>
    JSON.stringify([node.cores.map(core => core.clock_hertz), node.gpus.map(gpu => [gpu.model, gpu.sharing])]));
  const switches = Math.ceil(nodes.length / setup.nodes_per_switch);

  return section("Platform",
    hint("The darker a core, the busier it was.", kinds.length < nodes.length &&
      " Nodes that are built alike are drawn once, with the means of their figures."),
    box("sideways", box("diagram",
      nodes.length > 1 && box("bus network",
        `Network: ${linkText(setup.network)}, ${switches > 1 ? `${switches} switches under a spine` : "one switch"}`),
      box(kinds.length > 1 ? "branching" : nodes.length > 1 ? "hanging" : "",
        kinds.slice(0, MOST_NODE_KINDS).map(alike => nodeBlock(run, alike))))),
    kinds.length > MOST_NODE_KINDS && hint(`These are ${MOST_NODE_KINDS} of ${kinds.length} kinds of node.`));
}

/** @param {Run} run @param {DrawnNode[]} alike */
function nodeBlock(run, alike) {
  const [{cores, gpus}] = alike;
  const numbers = alike.map(node => node.number);
  const clocks = new Set(cores.map(core => inUnit(core.clock_hertz, [1e9, "GHz"])));
  const coreCells = cores.map((_, core) => {
    const busy = mean(alike.map(node => node.cores[core].busy_seconds)) / (run.summary.simulated_seconds || 1);
    const title = `core ${core}: ${percentText(busy)} busy`;
    return element("i", {style: `background: ${tint(colourAt(2), busy)}`, title});
  });
  const gpuBlocks = gpus.map((gpu, index) => {
    const busy = mean(alike.map(node => node.gpus[index].utilization));
    const users = run.tenants.filter(tenant => tenant.gpu_seconds.total > 0 &&
      (tenant.ranks ?? [tenant]).some(place => numbers.includes(place.node) && place.gpus.includes(index)));
    return block("gpu", [`GPU ${index}: `, nameTag(gpu.model)], `${gpu.sms} SMs, ${bytesText(gpu.memory_bytes)}`,
      `PCIe ${rateText(gpu.pcie_bytes_per_second)}`, nameTag(gpu.sharing),
      box("with-bar", `${percentText(busy)} busy`, bar([[busy, colourAt(0)]])), listed(users.map(tenantTag)));
  });
  const {nvlink} = run.setup;
  return box("node",
    strong(alike.length > 1 ? `${alike.length} nodes: ${shortened(rangesText(numbers), 60)}` : `Node ${numbers[0]}`),
    box("standing",
      block("cpu", counted(cores.length, "Arm core"), listed([...clocks]), box("cells", coreCells)),
      block("memory", "Memory")),
    box("bus", "Bus"),
    gpus.length > 0 && box(nvlink && gpus.length > 1 ? "hanging standing" : "hanging", gpuBlocks),
    nvlink && gpus.length > 1 && box("bus nvlink", `NVLink: ${linkText(nvlink)}`));
}
