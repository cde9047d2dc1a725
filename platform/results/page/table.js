/**
 * A column is left out if no row has a value for it.
 * @template Row
 * @typedef {object} Column
 * @property {Content} title
 * @property {(row: Row) => number | string | undefined} value  what it is sorted by
 * @property {boolean} [isWide]  it gets the room that the others leave
 * @property {Format} [format]  of a number
 * @property {(row: Row) => Content} [cell]  in place of the plain value
 */

/**
 * A table that a click on a title sorts. A long one shows its first rows, and more on request.
 * @template Row @param {Row[]} rows @param {Column<Row>[]} allColumns
 */
function table(rows, allColumns, shown = 16) {
  const columns = allColumns.filter(column => rows.some(row => column.value(row) !== undefined));
  const classes = columns.map(({value, isWide}) =>
    isWide ? "wide" : rows.some(row => typeof value(row) === "number") ? "number" : "");
  const body = element("tbody", {});
  const more = button("", () => fill(shown *= 8));
  let order = rows;

  /** @param {Column<Row>} column @param {Row} row @returns {Content} */
  function cellOf(column, row) {
    const value = column.value(row);
    if (value === undefined) return "–";
    if (column.cell) return column.cell(row);
    return typeof value === "number" ? (column.format ?? numberText)(value) : nameTag(value);
  }

  /** @param {number} count */
  function fill(count) {
    body.replaceChildren(...order.slice(0, count).map(row => element("tr", {},
      columns.map((column, index) => element("td", {class: classes[index]}, cellOf(column, row))))));
    more.hidden = count >= rows.length;
    more.textContent = `Show more of the ${numberText(rows.length)} rows`;
  }

  /** @param {number} index */
  function sortBy(index) {
    const {value} = columns[index];
    const descending = titles[index].getAttribute("aria-sort") !== "descending";
    const known = rows.filter(row => value(row) !== undefined);
    known.sort((a, b) => (descending ? -1 : 1) * compareValues(value(a), value(b)));
    order = [...known, ...rows.filter(row => value(row) === undefined)];
    for (const title of titles) title.removeAttribute("aria-sort");
    titles[index].setAttribute("aria-sort", descending ? "descending" : "ascending");
    fill(shown);
  }

  const titles = columns.map((column, index) => {
    const sorter = element("button", {type: "button"}, column.title);
    sorter.addEventListener("click", () => sortBy(index));
    return element("th", {class: classes[index], scope: "col"}, sorter);
  });
  fill(shown);
  return box("table", box("sideways", element("table", {}, element("thead", {}, element("tr", {}, titles)), body)),
    more);
}

/** "core 2" comes before "core 10". */
const NATURAL_ORDER = new Intl.Collator("en", {numeric: true});

/** @param {unknown} a @param {unknown} b */
const compareValues = (a, b) =>
  typeof a === "number" && typeof b === "number" ? a - b : NATURAL_ORDER.compare(String(a), String(b));
