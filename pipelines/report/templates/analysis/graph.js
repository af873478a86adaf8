// The overview of the game: the graph and the move list.

const GRAPH_PADDING = { left: 36, right: 10, top: 8, bottom: 18 };
const LAST_INDEX = data.positions.length - 1;
const hasWinRates = (player) => player.results.some((result) => result?.winRate != null);
const SHOWS_WIN_RATES = data.players.some(hasWinRates);
const KOMI_SUFFIX = data.komi === data.searchKomi ? "" : ` at komi ${data.searchKomi}`;

const getLegalMoves = (position) => position.legal.split(" ");

/** Return the win rate at each position or, if no player has any, the prior of the move that was played. */
function computeSeries(player) {
  return player.results.map((result, index) => {
    if (SHOWS_WIN_RATES) return result?.winRate ?? null;
    const position = data.positions[index];
    const prior = result && position.played && result.priors[getLegalMoves(position).indexOf(getMoveName(position.played))];
    return prior == null ? null : prior / 1000;
  });
}

const GRAPH_SERIES = data.players
  .filter((player) => !SHOWS_WIN_RATES || hasWinRates(player))
  .map((player) => ({ player, values: computeSeries(player) }));

function renderGraph(index) {
  const graph = getElement("graph");
  const [width, height] = [graph.clientWidth, graph.clientHeight];
  const { left, right, top, bottom } = GRAPH_PADDING;
  const getX = (positionIndex) => left + ((width - left - right) * positionIndex) / LAST_INDEX;
  const getY = (fraction) => top + (height - top - bottom) * (1 - fraction);
  const numberRange = data.positions.at(-1).number - data.positions[0].number;
  const tickStep = [1, 2, 5, 10, 20, 50, 100].find((step) => numberRange / step <= width / 60) ?? 500;
  const isTick = (position, at) => position.number % tickStep === 0 && position.number !== data.positions[at - 1]?.number;
  replaceContent(graph, createShape("svg", { width: "100%", height, "aria-hidden": true },
    [0, 0.5, 1].map((fraction) => [
      createShape("path", { d: `M${left} ${getY(fraction)}H${width - right}`, class: "axis" }),
      createShape("text", { x: left - 5, y: getY(fraction), "text-anchor": "end" }, formatPercent(fraction, 0)),
    ]),
    data.positions.map((position, at) =>
      isTick(position, at) && createShape("text", { x: getX(at), y: height - 6, "text-anchor": "middle" }, position.number)),
    createShape("path", { d: `M${getX(index)} ${top}V${height - bottom}`, class: "cursor" }),
    GRAPH_SERIES.map(({ player, values }) => {
      const segments = values.map((value, at) => (value === null ? "" : `${values[at - 1] == null ? "M" : "L"}${getX(at)} ${getY(value)}h0`));
      return createShape("g", { class: getColorClass(player) },
        createShape("path", { d: segments.join(""), class: "series" }),
        values[index] !== null && createShape("circle", { cx: getX(index), cy: getY(values[index]), r: 4.5 }),
      );
    }),
  ));
  replaceContent(getElement("legend"), GRAPH_SERIES.map(({ player, values }) =>
    createElement("span", { class: `swatch ${getColorClass(player)}` },
      getPlayerLabel(player), values[index] !== null && ` ${formatPercent(values[index], 0)}`)));
  graph.setAttribute("aria-valuenow", index);
  graph.setAttribute("aria-valuetext", getElement("status").textContent);
}

function renderMoveList(index) {
  const list = getElement("moves");
  const hadFocus = list.contains(document.activeElement);
  const buttons = list.querySelectorAll("button");
  for (const [at, button] of buttons.entries()) {
    button.setAttribute("aria-current", at === index);
    button.tabIndex = at === index ? 0 : -1; // The list is one tab stop, and the arrow keys move within it.
  }
  const { offsetTop, offsetHeight } = buttons[index];
  if (offsetTop < list.scrollTop || offsetTop + offsetHeight > list.scrollTop + list.clientHeight) {
    list.scrollTop = offsetTop - offsetHeight * Math.floor(list.clientHeight / offsetHeight / 2);
  }
  if (hadFocus) buttons[index].focus({ preventScroll: true });
}

/** Build the parts of the overview that never change. `onSelect` takes the index of a position. */
function initializeOverview(onSelect) {
  getElement("graph-title").textContent = SHOWS_WIN_RATES
    ? `${data.sides[0]}’s win rate${KOMI_SUFFIX}`
    : "Prior of the move that was played";
  const graph = getElement("graph");
  graph.setAttribute("aria-valuemax", LAST_INDEX);
  for (const type of ["pointerdown", "pointermove"]) {
    graph.addEventListener(type, (event) => {
      if (event.buttons !== 1) return;
      const { left, right } = GRAPH_PADDING;
      const offset = event.clientX - graph.getBoundingClientRect().left - left;
      graph.setPointerCapture(event.pointerId); // The element under the pointer is about to be replaced.
      onSelect(Math.round((LAST_INDEX * offset) / (graph.clientWidth - left - right)));
    });
  }
  const pairs = [];
  for (const [index, position] of data.positions.entries()) {
    // Two moves share a row only if player 0 makes the first and player 1 the second.
    if (position.side === 0 || data.positions[index - 1]?.side !== 0) {
      pairs.push(createElement("div", {}, position.side === 1 && createElement("span")));
    }
    const content = position.played
      ? [createElement("small", {}, formatMoveNumber(position)), ` ${getMoveLabel(position.played)}`]
      : "End";
    const attributes = { class: position.comment ? "commented" : null, title: getSideName(position), click: () => onSelect(index) };
    pairs.at(-1).append(createElement("button", attributes, content));
  }
  replaceContent(getElement("moves"), pairs);
}
