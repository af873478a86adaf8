// The page's data, and helpers that build elements and format numbers.
// A string always becomes a text node, so text from a record is never parsed as markup.

const data = JSON.parse(document.getElementById("data").textContent);

const getElement = (id) => document.getElementById(id);

/** Set `attributes` and append `children`. A function is a listener; null and false are skipped. */
function populateElement(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else if (value != null) element.setAttribute(name, value);
  }
  element.append(...children.flat(Infinity).filter((child) => child != null && child !== false));
  return element;
}

function createElement(tag, attributes = {}, ...children) {
  return populateElement(document.createElement(tag), attributes, children);
}

function createShape(tag, attributes = {}, ...children) {
  return populateElement(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/** Replace the children of `parent`. Keyboard focus moves to the new element with the same `data-key`. */
function replaceContent(parent, ...children) {
  const key = parent.contains(document.activeElement) && document.activeElement.dataset.key;
  parent.replaceChildren();
  populateElement(parent, {}, children);
  if (key) {
    const controls = [...parent.querySelectorAll("[data-key]")];
    (controls.find((control) => control.dataset.key === key) ?? controls[0])?.focus({ preventScroll: true });
  }
}

function setOptionalText(id, text) {
  getElement(id).textContent = text ?? "";
  getElement(id).hidden = !text;
}

/** Return one button for each label, of which the one at `pressedIndex` is pressed. */
function createToggles(labels, pressedIndex, onSelect) {
  return labels.map((label, index) =>
    createElement("button", { "aria-pressed": index === pressedIndex, "data-key": index, click: () => onSelect(index) }, label),
  );
}

const createRow = (tag, cells, attributes = {}) =>
  createElement("tr", attributes, cells.map((cell) => createElement(tag, {}, cell)));

// A move is its protocol name, which in chess is followed by "|" and its SAN.
const getMoveName = (move) => move.split("|")[0];
const getMoveLabel = (move) => move.split("|").at(-1);

const formatCount = (count) => count.toLocaleString("en");
const formatPercent = (fraction, digits = 1) => `${(100 * fraction).toFixed(digits)}%`;
function formatValue(value, digits = 3) {
  if (value == null) return "–";
  const magnitude = Math.abs(value).toFixed(digits);
  return Number(magnitude) === 0 ? magnitude : `${value < 0 ? "−" : "+"}${magnitude}`;
}
/** Format Q, in parentheses if it is only assumed. */
const formatActionValue = (value, visits) => (visits || value == null ? formatValue(value) : `(${formatValue(value)})`);
const formatExploration = (term) => (term === null ? "∞" : term.toFixed(3));
const formatPrior = (player, prior) => (player.kind === "uct" ? "–" : formatPercent(prior));

/** Return the name of the side that moves `depth` plies after `position`. */
const getSideName = (position, depth = 0) => data.sides[(position.side + depth) % 2];
const getShade = (side) => (data.sides[side] === "Black" ? "dark" : "light");
const getColorClass = (player) => `color-${data.players.indexOf(player) % 5}`;

/** Return the system's name, or the player's if two players are of the same system. */
function getPlayerLabel(player) {
  return data.players.filter((other) => other.system === player.system).length > 1 ? player.name : player.system;
}

function formatMoveNumber(position) {
  return `${position.number}${data.game === "chess" && position.side === 1 ? "…" : "."}`;
}
