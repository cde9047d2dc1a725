// The pieces that every kind of report is made of. Text enters the page only as text nodes and attribute values.

/**
 * What is false or undefined is left out.
 * @typedef {Node | string | false | undefined} Piece
 */
/** @typedef {Piece | (Piece | Piece[])[]} Content */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, string>} attributes
 * @param {Content[]} content
 */
function element(tag, attributes, ...content) {
  const made = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  for (const piece of content.flat(2)) {
    if (piece) made.append(piece);
  }
  return made;
}

/** @param {string} classes @param {Content[]} content */
const box = (classes, ...content) => element("div", {class: classes}, ...content);
/** @param {Content[]} content */
const strong = (...content) => element("strong", {}, ...content);
/** @param {Content[]} content */
const hint = (...content) => element("p", {class: "hint"}, ...content);
/** @param {string} colour */
const swatch = colour => element("i", {class: "swatch", style: `background: ${colour}`});

/**
 * A name from a user's file, on one line. The pointer shows all of it.
 * @param {string} name @param {string} [colour]
 */
const nameTag = (name, colour) =>
  element("bdi", {class: "name", title: name}, colour && swatch(colour), shortened(name, 200));

/**
 * A message that may hold such names.
 * @param {string} text
 */
const messageTag = text => element("bdi", {title: text}, shortened(text, 500));

/** @param {string} label @param {() => void} action */
function button(label, action) {
  const made = element("button", {type: "button"}, label);
  made.addEventListener("click", action);
  return made;
}

/** @param {[label: string, colour: string][]} entries */
const legend = entries => box("legend", entries.map(([label, colour]) => nameTag(label, colour)));

/**
 * "a, b and c", or "a, b, c and 5 others".
 * @param {Piece[]} pieces @returns {Piece[]}
 */
function listed(pieces, most = 4) {
  const shown = pieces.length > most ? [...pieces.slice(0, most - 1), `${pieces.length - most + 1} others`] : pieces;
  return shown.flatMap((piece, index) => [index > 0 && (index === shown.length - 1 ? " and " : ", "), piece]);
}

/** @param {string} title @param {Content[]} content */
const section = (title, ...content) =>
  element("section", {id: title.toLowerCase().replace(/ /g, "-")}, element("h2", {}, title), ...content);

/**
 * One sentence of the answer.
 * @param {"bad" | "warning" | "good" | "plain"} tone @param {Content[]} content
 */
const finding = (tone, ...content) => element("li", {class: tone}, ...content);

/**
 * Findings for the first few items, and a count of the rest.
 * @template T @param {T[]} items @param {(item: T) => HTMLElement} tell @param {string} rest
 */
function firstFindings(items, tell, rest) {
  const shown = items.length > 4 ? 3 : items.length;
  const more = items.length > shown && finding("plain", `${numberText(items.length - shown)} more ${rest}.`);
  return [...items.slice(0, shown).map(tell), more];
}

/** @param {Content[]} findings */
const answerSection = (...findings) => section("Answer", element("ul", {}, ...findings));

/** @param {string[]} notices */
const noticesSection = notices =>
  notices.length > 0 && section("Notices", element("ul", {}, notices.map(text => element("li", {}, messageTag(text)))));

/**
 * A bar of coloured parts, each a share of its width.
 * @param {[share: number, colour: string, title?: string][]} parts
 */
const bar = parts => box("bar", parts.map(([share, colour, title = ""]) =>
  element("i", {style: `width: ${100 * share}%; background: ${colour}`, title})));
