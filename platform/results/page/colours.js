// Red is kept for what went wrong, and grey for what belongs to nobody.
const PALETTE = ["#2f6fde", "#ee8a1d", "#17a08a", "#9159d1", "#d9569b", "#35aee0", "#8aa62b", "#a9713f", "#4c4fa3",
  "#d1b019"];
const RED = "#d3372f", GREY = "#8d97a8", FAINT = "#e7eaf0", INK = "#1b2434";

/** @param {number} index */
const colourAt = index => PALETTE[index % PALETTE.length];

/**
 * From nearly white at 0 to the colour itself at 1.
 * @param {string} colour "#rrggbb" @param {number} strength
 */
function tint(colour, strength) {
  const channels = [1, 3, 5].map(at => parseInt(colour.slice(at, at + 2), 16));
  return `rgb(${channels.map(channel => Math.round(248 + (channel - 248) * strength)).join()})`;
}
