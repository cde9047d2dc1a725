// Numbers and names as people read them. Nothing here follows the browser's language, so all see the same page.

/** @typedef {(value: number) => string} Format */
/** @typedef {[size: number, name: string]} Unit */

/** @type {Unit[]} */
const TIME_UNITS = [[1e-9, "ns"], [1e-6, "µs"], [1e-3, "ms"], [1, "s"], [60, "min"], [3600, "h"], [86400, "d"]];
/** @type {Unit[]} */
const BYTE_UNITS = [[1, "B"], [2 ** 10, "KiB"], [2 ** 20, "MiB"], [2 ** 30, "GiB"], [2 ** 40, "TiB"]];

/**
 * In three digits, but for whole numbers above 999.
 * @type {Format}
 */
const numberText = value =>
  Math.abs(value) >= 1000 ? Math.round(value).toLocaleString("en") : String(Number(value.toPrecision(3)));

/** @param {Unit[]} units @param {number} value */
const unitFor = (units, value) => units.filter(([size]) => size <= Math.abs(value)).pop() ?? units[0];

/** @param {number} value @param {Unit} unit */
const inUnit = (value, [size, name]) => value === 0 ? "0" : `${numberText(value / size)}\u00a0${name}`;

/** @type {Format} */
const timeText = seconds => inUnit(seconds, unitFor(TIME_UNITS, seconds));
/** @type {Format} */
const bytesText = bytes => inUnit(bytes, unitFor(BYTE_UNITS, bytes));
/** @type {Format} */
const rateText = bytesPerSecond => inUnit(bytesPerSecond, [1e9, "GB/s"]);
/** @type {Format} */
const factorText = factor => `${factor.toFixed(2)}×`;
/** @type {Format} */
const percentText = share => share > 0 && share < 0.005 ? "<1%" : `${Math.round(100 * share)}%`;
/** @type {Format} */
const finePercentText = share => `${numberText(Number((100 * share).toPrecision(share < 0.1 ? 2 : 3)))}%`;
/** @type {Format} */
const errorText = error => {
  const percent = Math.abs(100 * error).toFixed(1);
  return percent === "0.0" ? "0.0%" : `${error < 0 ? "−" : "+"}${percent}%`;
};

/** @param {string} text */
const withoutTrailingZeros = text => text.replace(/\d+\.\d+/, number => String(Number(number)));

/**
 * "1 job", "2 jobs".
 * @param {number} count @param {string} noun
 */
const counted = (count, noun) => `${numberText(count)} ${noun}${count === 1 ? "" : "s"}`;

/**
 * For a canvas, where no style sheet cuts a long name.
 * @param {string} text
 */
function shortened(text, longest = 32) {
  const letters = [...text.replace(/\s/g, " ")];
  return letters.length <= longest ? letters.join("") : `${letters.slice(0, longest - 1).join("")}…`;
}

/** @param {number[]} values */
const sum = values => values.reduce((total, value) => total + value, 0);
/** @param {number[]} values */
const mean = values => sum(values) / Math.max(values.length, 1);
/**
 * Zero if there are none.
 * @param {number[]} values
 */
const greatest = values => values.reduce((most, value) => value > most ? value : most, 0);
/** @param {number} value @param {number} least @param {number} most */
const clamp = (value, least, most) => Math.max(least, Math.min(value, most));

/**
 * A copy, with the highest score first.
 * @template T @param {T[]} items @param {(item: T) => number} score
 */
const ranked = (items, score) => [...items].sort((a, b) => score(b) - score(a));

/** @template T @param {T[]} items @param {(item: T) => string} keyOf @returns {T[][]} */
function grouped(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key).push(item);
  }
  return [...groups.values()];
}

/**
 * 1, 2 or 5 times a power of ten, and no less than `least`.
 * @param {number} least
 */
function roundStep(least) {
  const power = 10 ** Math.floor(Math.log10(least));
  return power * ([1, 2, 5].find(factor => factor * power >= least) ?? 10);
}

/**
 * The rows of a CSV file of numbers. An empty cell is NaN.
 * @param {string} text @returns {Record<string, number>[]}
 */
function numberRows(text) {
  const [names, ...rows] = text.trim().split("\n").map(line => line.split(","));
  return rows.map(cells => Object.fromEntries(names.map((name, column) => [name, parseFloat(cells[column])])));
}
