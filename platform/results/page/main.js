/** @typedef {{kind: string, facts: (string | false | undefined)[], sections: (HTMLElement | false)[]}} Page */

/** @param {Parts} parts @returns {Page} */
function pageOf(parts) {
  const summary = parts["summary.json"];
  if (parts["sweep.json"]) return sweepPage(parts["sweep.json"]);
  if (summary && "jobs" in summary) return jobsPage(summary, numberRows(parts["cluster.csv"] ?? ""));
  const run = runOf(/** @type {Required<Parts>} */ (parts));
  return parts["validation.json"] ? validationPage(parts["validation.json"], run) : runPage(run);
}

function showReport() {
  Object.assign(Chart.defaults, {animation: false, color: "#5b6678", borderColor: FAINT});
  Chart.defaults.font.family = getComputedStyle(document.body).fontFamily;

  /** @type {Parts} */
  const parts = JSON.parse(document.getElementById("results")?.textContent ?? "");
  const page = pageOf(parts);
  const sections = page.sections.flatMap(shown => shown || []);
  const links = sections.slice(1).map(({id, firstChild}) =>
    element("a", {href: `#${id}`}, firstChild?.textContent ?? ""));
  document.title = `${shortened(parts.title, 100)} · gpuvp`;
  document.body.prepend(
    element("header", {}, box("column",
      box("kind", `gpuvp ${page.kind}`),
      element("h1", {}, nameTag(parts.title)),
      box("facts", page.facts.map(fact => fact && nameTag(fact))),
      element("nav", {}, links))),
    element("main", {class: "column"}, sections));
}

document.addEventListener("DOMContentLoaded", showReport);
