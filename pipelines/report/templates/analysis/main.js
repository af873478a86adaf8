// The page's state, and the controls that change it.

const SEARCH_PLAYERS = data.players.filter((player) => player.simulations > 0);
// The first overlay that the first player has, so that its board does not open empty.
const INITIAL_OVERLAY = OVERLAYS.findIndex((overlay) => overlay.list(data.players[0].results[data.start], data.players[0]).length);
const state = { index: data.start, overlayIndex: Math.max(INITIAL_OVERLAY, 0), playerIndex: 0, frame: 0 };

const clampIndex = (index, last) => Math.max(0, Math.min(index, last));

function selectFrame(frame) {
  const player = SEARCH_PLAYERS[state.playerIndex];
  const trace = player?.results[state.index]?.trace;
  if (!trace) return;
  state.frame = clampIndex(frame, trace.length * PHASES.length - 1);
  renderReplay(player, state.index, state.frame, selectFrame);
}

function selectSearchPlayer(playerIndex, frame = 0) {
  state.playerIndex = playerIndex;
  const [player, position] = [SEARCH_PLAYERS[playerIndex], data.positions[state.index]];
  getElement("search").hidden = !player?.results[state.index];
  if (getElement("search").hidden) return;
  getElement("search-title").textContent =
    `Inside ${getPlayerLabel(player)}’s search ${position.played ? `at move ${position.number}` : "in the final position"}`;
  replaceContent(getElement("search-players"),
    SEARCH_PLAYERS.length > 1 && createToggles(SEARCH_PLAYERS.map(getPlayerLabel), playerIndex, selectSearchPlayer));
  renderFinishedTree(player, state.index);
  selectFrame(frame);
}

function selectOverlay(overlayIndex) {
  state.overlayIndex = overlayIndex;
  replaceContent(getElement("overlays"), createToggles(OVERLAYS.map((overlay) => overlay.label), overlayIndex, selectOverlay));
  renderPanels(state.index, OVERLAYS[overlayIndex]);
}

function selectPosition(index) {
  state.index = clampIndex(index, LAST_INDEX);
  const position = data.positions[state.index];
  replaceContent(getElement("status"), position.played
    ? [`Move ${position.number}: ${getSideName(position)} played `, createElement("b", {}, getMoveLabel(position.played))]
    : "Final position");
  getElement("comment").textContent = position.comment;
  for (const id of ["first", "previous"]) getElement(id).setAttribute("aria-disabled", state.index === 0);
  for (const id of ["next", "last"]) getElement(id).setAttribute("aria-disabled", state.index === LAST_INDEX);
  renderMoveList(state.index);
  selectOverlay(state.overlayIndex);
  selectSearchPlayer(state.playerIndex);
  renderGraph(state.index);
}

function renderHeader() {
  const [first, second] = data.sides.map((side, index) => (data.names[index] ? `${data.names[index]} (${side})` : side));
  document.title = getElement("title").textContent = data.names.some(Boolean) ? `${first} against ${second}` : data.title;
  const rules = { go: `${SIZE}×${SIZE} Go, komi ${data.komi}`, chess: "Chess", shogi: "Shogi" }[data.game];
  const result = { 1: `${data.sides[0]} won`, 0: "drawn", "-1": `${data.sides[1]} won` }[data.result] ?? "no result";
  getElement("summary").textContent = [data.title, rules, result].join(" · ");
  setOptionalText("game-comment", data.comment);
  getElement("comment").hidden = !data.positions.some((position) => position.comment);
  setOptionalText("komi-note", data.komiNote);
}

// Each command has the id of its button, its key, and its action.
const COMMANDS = [
  ["first", "Home", () => selectPosition(0)],
  ["previous", "ArrowLeft", () => selectPosition(state.index - 1)],
  ["next", "ArrowRight", () => selectPosition(state.index + 1)],
  ["last", "End", () => selectPosition(LAST_INDEX)],
  ["restart", null, () => selectFrame(0)],
  ["previous-phase", ",", () => selectFrame(state.frame - 1)],
  ["next-phase", ".", () => selectFrame(state.frame + 1)],
  [null, "Escape", () => selectOverlay(state.overlayIndex)],
  ...OVERLAYS.map((_, index) => [null, String(index + 1), () => selectOverlay(index)]),
];

for (const [id, , action] of COMMANDS) if (id) getElement(id).addEventListener("click", action);
document.addEventListener("keydown", (event) => {
  const command = COMMANDS.find(([, key]) => key === event.key);
  if (!command || event.altKey || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  command[2]();
});
window.addEventListener("resize", () => {
  renderGraph(state.index);
  selectSearchPlayer(state.playerIndex, state.frame);
});

renderHeader();
initializeOverview(selectPosition);
replaceContent(getElement("panels"), data.players.map((player) =>
  createElement("section", { class: `card panel ${getColorClass(player)}`, "aria-label": player.name })));
selectPosition(data.start);
