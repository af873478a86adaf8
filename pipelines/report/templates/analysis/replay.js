// The replay of the first simulations. A frame is one phase of one simulation.
// Each phase returns its `text`, and optionally a `table`, the options of `drawBoard`, and changes to the nodes.

function parseSimulation(simulation) {
  const steps = simulation.steps.map(([valueAfter, ...rows]) => {
    const choices = rows.map(([move, visits, prior, value, exploration]) => ({ move, visits, prior, value, exploration }));
    return { ...choices[0], choices, valueAfter };
  });
  return { ...simulation, steps, path: steps.map((step) => step.move) };
}

const createTable = (header, ...bodies) =>
  createElement("table", {}, createElement("thead", {}, createRow("th", header)), bodies.map((rows) => createElement("tbody", {}, rows)));

function describeSelection({ player, position, simulation }) {
  const formatScore = ({ value, exploration }) => (exploration === null ? "∞" : formatValue(value === null ? null : value + exploration));
  const bodies = simulation.steps.map((step, depth) => [
    createElement("tr", {}, createElement("th", { colspan: 6 }, `${depth + 1}. ${getSideName(position, depth)} selects`)),
    step.choices.map((choice, rank) => createRow("td", [
      getMoveLabel(choice.move), choice.visits, formatPrior(player, choice.prior), formatActionValue(choice.value, choice.visits),
      formatExploration(choice.exploration), formatScore(choice),
    ], { class: rank ? null : "selected" })),
  ]);
  const [first] = simulation.steps;
  const tie = first.exploration === null
    ? " U is infinite for a move with no visits, so one of those is taken at random."
    : first.exploration === 0 ? " Before any visit, every U is 0 and the highest prior breaks the tie." : "";
  return {
    text: `From the root, each side takes the move with the highest Q + U, where U = ${player.formula}, until a leaf is ` +
      `reached. This simulation follows ${simulation.path.map(getMoveLabel).join(", ")}.${tie}`,
    table: createTable(["Move", "N", "P", "Q", "U", "Q + U"], ...bodies),
  };
}

function describeExpansion({ player, position, simulation, nodes }) {
  if ("outcome" in simulation) return { text: "The game is over at this leaf, so there is nothing to expand." };
  if (player.kind === "uct") return { text: "The leaf joins the tree. UCT has no priors, and lists the leaf’s moves at its next visit." };
  if (!simulation.children) {
    return {
      text: `The leaf is not expanded yet. AlphaGo expands a leaf once it has more than ${player.expansionThreshold} ` +
        `visits, and this is its visit number ${simulation.steps.at(-1).visits + 1}.`,
    };
  }
  nodes.at(-1).isExpanding = true;
  const highest = simulation.priors[0][1] || 1;
  return {
    text: `The leaf is expanded: the ${simulation.children} moves of ${getSideName(position, simulation.path.length)} join ` +
      "the tree, each with N = 0 and a prior P from the policy. The highest priors are shown, in percent.",
    overlay: simulation.priors.map(([move, prior]) => ({ move, text: formatSmallPercent(100 * prior), weight: prior / highest })),
    table: createTable(["Move", "P"], simulation.priors.map(([move, prior]) => createRow("td", [getMoveLabel(move), formatPercent(prior)]))),
  };
}

/** Return the [source, value] pairs that a simulation backs up, for the side that moved into its leaf. */
function listLeafValues(simulation) {
  const sources = [["Rules", simulation.outcome], ["Network", simulation.network], ["Rollout", simulation.rollout]];
  return sources.filter(([, value]) => value !== undefined);
}

function describeEvaluation({ player, position, simulation, nodes }) {
  const { outcome, network, rollout, end } = simulation;
  const side = getSideName(position, simulation.path.length - 1);
  const sentences = [];
  if (outcome !== undefined) {
    sentences.push(`The rules score the finished game: ${formatValue(outcome, 0)} for ${side}.`);
  } else if (network !== undefined) {
    sentences.push(`The ${player.kind === "alphago" ? "value " : ""}network evaluates the leaf: v = ${formatValue(network)} for ${side}${KOMI_SUFFIX}.`);
  } else if (player.kind !== "uct" && player.mixing !== 1) {
    sentences.push(hasWinRates(player)
      ? "The value network evaluates each leaf only once, and has already evaluated this one."
      : "The network’s value is not shown, because it does not hold for this game’s komi.");
  }
  if (end) {
    const [, moveCount, margin] = end;
    const result = margin ? `${margin > 0 ? "Black" : "White"} wins by ${Math.abs(margin)}` : "It is a draw";
    sentences.push(`The rollout policy plays ${moveCount} moves to the end of the game, which the board shows. ` +
      `${result}${KOMI_SUFFIX}, so z = ${formatValue(rollout, 0)} for ${side}.`);
  } else if (rollout !== undefined) {
    sentences.push(`A rollout plays random moves to the end of the game: z = ${formatValue(rollout, 0)} for ${side}${KOMI_SUFFIX}.`);
  } else if (outcome === undefined) {
    sentences.push("There is no rollout.");
  }
  const values = listLeafValues(simulation);
  if (values.length === 1) nodes.at(-1).badge = formatValue(values[0][1], 2);
  return {
    text: sentences.join(" "),
    board: end && unpackStones(end[0]),
    table: values.length > 0 && createTable(["Source", `Value for ${side}`], values.map(([source, value]) => createRow("td", [source, formatValue(value)]))),
  };
}

function describeBackup({ player, simulation, nodes }) {
  const values = listLeafValues(simulation);
  const rows = simulation.steps.map((step, depth) => {
    const sign = (simulation.steps.length - depth) % 2 ? 1 : -1;
    const added = values.map(([source, value]) => formatValue(sign * value, source === "Network" ? 2 : 0));
    if (added.length === 1) nodes[depth].badge = added[0];
    const before = formatValue(step.visits ? step.value : null, 2);
    return createRow("td", [getMoveLabel(step.move), added.join(", ") || "–", `${step.visits} → ${step.visits + 1}`, `${before} → ${formatValue(step.valueAfter, 2)}`]);
  });
  const mean = player.mixing > 0 && player.mixing < 1
    ? `Q is ${Number((1 - player.mixing).toFixed(3))} times the mean of the network’s values plus ${player.mixing} times the mean of the rollouts.`
    : "Q is the mean of all the values that a move has received.";
  return {
    text: `Each move on the path gains a visit and receives the leaf’s value, whose sign changes at each step because the sides alternate. ${mean}`,
    table: createTable(["Move", "Receives", "N", "Q"], rows.reverse()),
  };
}

const PHASES = [describeSelection, describeExpansion, describeEvaluation, describeBackup];

function listPhaseNames(player) {
  const evaluation = player.kind === "uct" || player.mixing === 1 ? "Rollout" : player.mixing > 0 ? "Evaluation and rollout" : "Evaluation";
  return ["Selection", "Expansion", evaluation, "Backup"];
}

/** Return the tree when all of `simulations` have started and the first `finished` have been backed up. */
function buildReplayTree(simulations, finished) {
  const root = Object.assign(createNode([]), { visits: finished });
  for (const [number, { steps, path }] of simulations.entries()) {
    for (const [depth, step] of steps.entries()) {
      const node = ensureNode(root, path.slice(0, depth + 1));
      if (number < finished) Object.assign(node, { visits: step.visits + 1, value: step.valueAfter });
    }
  }
  return root;
}

/** Show `frame` of the search of `player` at the position `index`. `onSelect` takes another frame. */
function renderReplay(player, index, frame, onSelect) {
  const [position, simulations] = [data.positions[index], player.results[index].trace.map(parseSimulation)];
  const [number, phase] = [Math.floor(frame / PHASES.length), frame % PHASES.length];
  const simulation = simulations[number];
  const root = buildReplayTree(simulations.slice(0, number + 1), number + Number(PHASES[phase] === describeBackup));
  const nodes = simulation.path.map((_, depth) => ensureNode(root, simulation.path.slice(0, depth + 1)));
  const { text, table, board, overlay } = PHASES[phase]({ player, position, simulation, nodes });
  getElement("replay-title").textContent = `Replay: simulation ${number + 1} of the first ${simulations.length}`;
  getElement("explanation").textContent = text;
  getElement("previous-phase").setAttribute("aria-disabled", frame === 0);
  getElement("next-phase").setAttribute("aria-disabled", frame === simulations.length * PHASES.length - 1);
  replaceContent(getElement("phases"), createToggles(listPhaseNames(player), phase, (selected) => onSelect(frame - phase + selected)));
  replaceContent(getElement("replay-table"), table);
  replaceContent(getElement("replay-board"), board
    ? drawBoard(board, { label: "Board at the end of the rollout" })
    : drawBoard(parseBoard(position), { line: simulation.path, overlay, label: "Board at the leaf" }));
  renderTree(getElement("replay-diagram"), root, position, simulation.path);
}
