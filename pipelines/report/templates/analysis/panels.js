// One panel for each player: the board with an overlay or a variation, and the table of candidate moves.

const formatSmallPercent = (percent) => percent.toFixed(percent < 0.95 ? 1 : 0).replace(/^0\./, ".");
const listVisitedValues = (result, column) =>
  (result.visited ?? []).filter((row) => row[column] !== null).map((row) => [row[0], row[column]]);

// `list` returns [index of a legal move, percentage] pairs. Fractions are shaded from 0, and values from their minimum.
const OVERLAYS = [
  {
    label: "Visits",
    caption: "each move’s percentage of the simulations",
    isFraction: true,
    list: (result, player) => (result.visited ?? []).map(([index, visits]) => [index, (100 * visits) / player.simulations]),
  },
  {
    label: "Prior",
    caption: "the policy’s probability P for each move, in percent",
    isFraction: true,
    list: (result) => result.priors.map((permille, index) => [index, permille / 10]).filter(([, percent]) => percent > 0),
  },
  { label: "Value", caption: "the win rate of each visited move in the search", list: (result) => listVisitedValues(result, 2) },
  { label: "Rollout value", caption: "the win rate of each visited move in rollouts alone", list: (result) => listVisitedValues(result, 3) },
  {
    label: "Network value",
    caption: "the network’s win rate after each move, with no search",
    list: (result) => (result.moveValues ?? []).map((percent, index) => [index, percent]),
  },
].filter((overlay) => data.players.some((player) => player.results.some((result) => result && overlay.list(result, player).length)));
OVERLAYS.push({ label: "None", list: () => [] });

function describeOverlay(overlay, position) {
  const subject = overlay.isFraction ? "" : `, for ${getSideName(position)}${KOMI_SUFFIX}`;
  const numbers = overlay.caption ? ` The numbers are ${overlay.caption}${subject}.` : "";
  return `${position.played ? "The board is shown before the move, which has a red frame." : "The final position."}${numbers}`;
}

/** Return the entries for `drawOverlay`. */
function computeOverlay(overlay, player, result, position) {
  const moves = getLegalMoves(position);
  const pairs = overlay.list(result, player).sort((a, b) => b[1] - a[1]);
  const [high, low] = [pairs[0]?.[1], overlay.isFraction ? 0 : pairs.at(-1)?.[1]];
  return pairs.map(([index, percent]) => ({
    move: moves[index],
    text: overlay.isFraction ? formatSmallPercent(percent) : String(percent),
    weight: high === low ? 1 : ((percent - low) / (high - low)) ** (overlay.isFraction ? 0.6 : 1),
  }));
}

function parseCandidate([line, visits, prior, value, exploration, networkValue, rolloutValue]) {
  return { line: line.split(" "), visits, prior, value, exploration, networkValue, rolloutValue };
}

const hasSearch = (player) => player.simulations !== null;
const getWinRate = ({ visits, value }) => (visits && value != null ? (value + 1) / 2 : null);

function describePreference(best, position) {
  const winRate = getWinRate(best);
  return [
    best.line[0] === position.played ? "Agrees with " : "Prefers ",
    createElement("b", {}, getMoveLabel(best.line[0])),
    winRate === null ? "." : `: ${formatPercent(winRate, 0)} for ${getSideName(position)}${KOMI_SUFFIX}.`,
  ];
}

function createCandidateTable(player, position, candidates, onSelect) {
  const header = createRow("th", hasSearch(player) ? ["Move", "N", "P", "Q", "U", "Win"] : ["Move", "P"]);
  if (hasSearch(player)) header.append(createElement("th", { class: "continuation" }, "Continuation"));
  const rows = candidates.map((candidate, index) => {
    const { line, visits, prior, value, exploration } = candidate;
    const name = [
      createElement("button", { "data-key": `candidate-${index}` }, getMoveLabel(line[0])),
      line[0] === position.played && [" ", createElement("span", { class: "played-label" }, "played")],
    ];
    const attributes = { click: () => onSelect(index) };
    if (!hasSearch(player)) return createRow("td", [name, formatPercent(prior)], attributes);
    const winRate = getWinRate(candidate);
    const row = createRow("td", [
      name, formatCount(visits), formatPrior(player, prior), formatActionValue(value, visits),
      formatExploration(exploration), winRate === null ? "–" : formatPercent(winRate, 0),
    ], attributes);
    row.append(createElement("td", { class: "continuation" }, line.slice(1).map(getMoveLabel).join(" ")));
    return row;
  });
  return createElement("table", {}, createElement("thead", {}, header), createElement("tbody", {}, rows));
}

/** Return a button for each move of the candidate's line. `onSelect` takes the number of moves to show. */
function describeVariation(candidate, length, onSelect) {
  const { line, networkValue, rolloutValue } = candidate;
  return [
    createElement("span", { class: "muted" }, "Variation: "),
    createToggles(line.map(getMoveLabel), length - 1, (index) => onSelect(index + 1)),
    networkValue != null && rolloutValue != null && createElement("p", { class: "muted" },
      `Q mixes the value network’s ${formatValue(networkValue)} and the rollouts’ ${formatValue(rolloutValue)}.`),
  ];
}

function createPanelBody(player, index, overlay) {
  const [position, result] = [data.positions[index], player.results[index]];
  const [boardBox, variation] = [createElement("div"), createElement("div", { class: "variation" })];
  const candidates = (result?.candidates ?? []).map(parseCandidate);
  const entries = result ? computeOverlay(overlay, player, result, position) : [];
  let selectedIndex = -1;
  const table = createCandidateTable(player, position, candidates, (row) => showCandidate(row === selectedIndex ? -1 : row));

  /** Show the first `length` moves of a candidate's line, or the overlay if `row` is -1. */
  function showCandidate(row, length) {
    selectedIndex = row;
    const candidate = candidates[row];
    const line = candidate?.line.slice(0, length ?? (data.game === "go" ? Infinity : 4)) ?? [];
    replaceContent(boardBox, drawBoard(parseBoard(position), {
      line, last: data.positions[index - 1]?.played, played: position.played, overlay: candidate ? [] : entries,
      label: `Board of ${player.name}`,
    }));
    for (const [at, element] of [...table.tBodies[0].rows].entries()) {
      element.classList.toggle("selected", at === row);
      element.querySelector("button").setAttribute("aria-pressed", at === row);
    }
    const hint = overlay.caption && !entries.length
      ? `This player has no ${overlay.label.toLowerCase()} here.`
      : `Select a move to see ${hasSearch(player) ? "its principal variation" : "it on the board"}.`;
    replaceContent(variation, candidate
      ? describeVariation(candidate, line.length, (count) => showCandidate(row, count))
      : createElement("span", { class: "muted" }, hint));
  }

  showCandidate(-1);
  return [
    createElement("p", { class: "verdict" }, result ? describePreference(candidates[0], position) : "The game is over by the rules."),
    createElement("div", { class: "panel-body" }, boardBox, result && createElement("div", {}, createElement("div", { class: "scrollable" }, table), variation)),
  ];
}

function renderPanels(index, overlay) {
  getElement("overlay-caption").textContent = describeOverlay(overlay, data.positions[index]);
  for (const [playerIndex, player] of data.players.entries()) {
    const budget = hasSearch(player) ? `${formatCount(player.simulations)} simulations` : "no search";
    replaceContent(getElement("panels").children[playerIndex],
      createElement("h3", {}, player.system),
      createElement("p", { class: "muted" }, `${player.name}, ${budget}`),
      createPanelBody(player, index, overlay),
    );
  }
}
