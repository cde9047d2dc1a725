// The report of `gpuvp validate`.

/** @typedef {Tenant & {check: TenantValidation}} CheckedTenant */

/** @param {Validation} validation @param {Run} run the simulation that was judged @returns {Page} */
function validationPage(validation, run) {
  const tenants = run.tenants.map(tenant => ({...tenant, check: validation.tenants[tenant.name]}));
  return {
    kind: "validation",
    facts: [validation.card, `driver ${validation.driver}`, `measured ${validation.date}`,
      `model: ${validation.gpu_model}`, validation.sharing],
    sections: [validationAnswer(validation, tenants), comparisonSection(validation, tenants),
      kernelErrorsSection(tenants), timelineSection(run), platformSection(run), noticesSection(validation.notices)],
  };
}

/** @param {Validation} validation @param {CheckedTenant[]} tenants */
function validationAnswer({verdict, tolerance, mean_error: meanError}, tenants) {
  const limit = finePercentText(tolerance);
  const verdicts = {
    agrees: finding("good", strong("The model agrees with the card."), ` Every tenant is within ${limit}, and the `,
      `mean error is ${(100 * meanError).toFixed(1)}%.`),
    drifted: finding("bad", strong("The model has drifted from the card"), ` by more than the tolerance of ${limit}.`),
    too_noisy: finding("warning", strong("The card was too noisy"), ` to judge the model within ${limit}.`),
  };
  const tones = /** @type {const} */ ({agrees: "plain", drifted: "bad", too_noisy: "warning"});
  /** @param {CheckedTenant} tenant */
  function tell(tenant) {
    const {figure, scheduling, spread, verdict: own} = tenant.check;
    return finding(tones[own], tenantTag(tenant), figure === "step" ? " took a step in " : " took ",
      `${timeText(scheduling.measured_seconds)}, and the model predicts ${timeText(scheduling.simulated_seconds)}: `,
      strong(errorText(scheduling.error)),
      own === "too_noisy" && `, but its runs spread by ${percentText(spread)}`, ".");
  }
  const worstFirst = ranked(tenants,
    ({check}) => Math.abs(check.scheduling.error) + Number(check.verdict !== "agrees"));
  return answerSection(verdicts[verdict], firstFindings(worstFirst, tell, "tenants are in the table"));
}

/** @param {Validation} validation @param {CheckedTenant[]} tenants */
function comparisonSection({tolerance}, tenants) {
  const names = tenants.map(tenant => tenant.name), checks = tenants.map(tenant => tenant.check);
  const times = categoryChart("Time on the shared card", "bar", names, [
    {label: "measured", colour: GREY, data: checks.map(check => check.scheduling.measured_seconds)},
    {label: "predicted", colour: "#3d4d6b", data: checks.map(check => check.scheduling.simulated_seconds)},
  ], {format: timeText});

  const data = checks.map(check => check.scheduling.error);
  const style = {backgroundColor: checks.map(check => check.verdict === "agrees" ? "#3d4d6b" : RED)};
  /** @param {Chart} drawn */
  function draw(drawn) {
    for (const y of [-tolerance, tolerance].map(error => drawn.scales.y.getPixelForValue(error))) {
      drawGuide(drawn, {x: drawn.chartArea.left, y}, {x: drawn.chartArea.right, y}, RED);
    }
  }
  const errors = categoryChart("Scheduling error", "bar", names, [{label: "error", colour: INK, data, style}],
    {format: errorText}, {range: {suggestedMin: -1.2 * tolerance, suggestedMax: 1.2 * tolerance}, draw,
      note: "Predicted over measured, less 1. The dashed lines are the tolerance."});

  return section("Predicted against measured", box("charts", times, errors), table(tenants, [
    {title: "tenant", value: tenant => tenant.name, cell: tenantTag},
    {title: "verdict", value: ({check}) => check.verdict,
      cell: ({check}) => element("span", {class: `badge ${check.verdict}`}, check.verdict.replace("_", " "))},
    {title: "figure", value: ({check}) => check.figure},
    {title: "measured", value: ({check}) => check.scheduling.measured_seconds, format: timeText},
    {title: "spread", value: ({check}) => check.spread, format: spread => `${(100 * spread).toFixed(1)}%`},
    {title: "predicted", value: ({check}) => check.scheduling.simulated_seconds, format: timeText},
    {title: "scheduling error", value: ({check}) => check.scheduling.error, format: errorText},
    {title: "kernel times are", value: ({check}) => check.kernel_cost.source},
    {title: "their error", value: ({check}) => check.kernel_cost.error, format: errorText},
    {title: "overall error", value: ({check}) => check.overall.error, format: errorText},
  ]), hint("Only the scheduling error is judged: the model is given the kernel times that were measured. The overall ",
    "error is with the back end's own."));
}

/** @param {CheckedTenant[]} tenants */
function kernelErrorsSection(tenants) {
  const kernels = ranked(tenants.flatMap(tenant => tenant.check.kernels.map(kernel => ({
    ...kernel, tenant, x: kernel.measured_seconds / kernel.launches, y: kernel.simulated_seconds / kernel.launches,
  }))), kernel => kernel.measured_seconds).filter(({x, y}) => x > 0 && y > 0);
  if (kernels.length === 0) return false;

  const times = kernels.flatMap(({x, y}) => [x, y]);
  const least = 10 ** Math.floor(Math.log10(Math.min(...times))), most = 10 ** Math.ceil(Math.log10(greatest(times)));
  /** @param {string} title */
  const scale = title => ({...logTimeScale(title), min: least, max: most});
  const series = tenants.map(tenant => ({label: tenant.name, colour: tenant.colour, style: {pointRadius: 4},
    data: kernels.filter(kernel => kernel.tenant === tenant).map(({name, x, y}) => ({name, x, y}))}));
  const plot = chart("One launch, alone", "scatter", series, {
    scales: {x: scale("measured"), y: scale("predicted")},
    tooltip: {label: (/** @type {TooltipItem} */ {raw, parsed}) =>
      `${shortened(raw.name ?? "")}: ${timeText(parsed.y)} predicted, ${timeText(parsed.x)} measured`},
    draw: drawn => drawGuide(drawn, {x: drawn.chartArea.left, y: drawn.chartArea.bottom},
      {x: drawn.chartArea.right, y: drawn.chartArea.top}, GREY),
  });
  return section("Kernels", box("charts", plot, table(kernels, [
    {title: "kernel", value: kernel => kernel.name, cell: kernel => nameTag(kernel.name, kernel.tenant.colour)},
    {title: "launches", value: kernel => kernel.launches},
    {title: "measured", value: kernel => kernel.x, format: timeText},
    {title: "predicted", value: kernel => kernel.y, format: timeText},
    {title: "error", value: kernel => kernel.error, format: errorText},
  ], 8)));
}
