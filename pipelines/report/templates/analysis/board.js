// Boards: applying the moves of a variation, and drawing a position as SVG.
// A board is {cells, hands, side}. A cell is "." or a letter, which is a capital for player 0.

const SIZE = data.columns.length;
const CELL = 40;
const MARGIN = data.game === "go" ? 20 + SIZE / 2 : 20;
const HAND_HEIGHT = data.game === "shogi" ? 38 : 0;
const MAX_LABELS = data.game !== "go" ? 5 : SIZE > 13 ? 30 : SIZE * SIZE;
const CHESS_GLYPHS = { P: "♟\ufe0e", N: "♞", B: "♝", R: "♜", Q: "♛", K: "♚" };

const parseBoard = (position) => ({ cells: position.cells.match(/\+?./g), hands: position.hands, side: position.side });
const getOwner = (piece) => Number(piece !== piece.toUpperCase());
const setOwner = (piece, side) => (side ? piece.toLowerCase() : piece.toUpperCase());
const findCell = (name) => data.rows.indexOf(name.slice(1)) * SIZE + data.columns.indexOf(name[0]);

/** Return a move's cells. A pass has no `target`; a stone or a shogi drop has no `origin`. */
function parseMove(move) {
  const name = getMoveName(move);
  if (data.game === "go") return name === "pass" ? {} : { target: findCell(name) };
  const target = findCell(name.slice(2, 4));
  if (name[1] === "*") return { target, dropped: name[0] };
  return { origin: findCell(name.slice(0, 2)), target, promotion: name.slice(4) };
}

function listNeighbors(cell) {
  const column = cell % SIZE;
  return [cell - SIZE, cell + SIZE, column > 0 ? cell - 1 : -1, column < SIZE - 1 ? cell + 1 : -1].filter(
    (neighbor) => neighbor >= 0 && neighbor < SIZE * SIZE,
  );
}

function removeIfCaptured(cells, start) {
  const chain = new Set([start]);
  for (const cell of chain) {
    for (const neighbor of listNeighbors(cell)) {
      if (cells[neighbor] === ".") return;
      if (cells[neighbor] === cells[start]) chain.add(neighbor);
    }
  }
  for (const cell of chain) cells[cell] = ".";
}

/** Return the board after a legal move. */
function applyMove(board, move) {
  const { origin, target, dropped, promotion } = parseMove(move);
  const { side } = board;
  const cells = [...board.cells];
  let { hands } = board;
  if (data.game === "go") {
    if (target !== undefined) {
      cells[target] = setOwner("S", side);
      for (const neighbor of listNeighbors(target)) {
        if (cells[neighbor] === setOwner("S", 1 - side)) removeIfCaptured(cells, neighbor);
      }
    }
  } else if (dropped) {
    cells[target] = setOwner(dropped, side);
    hands = hands.replace(cells[target], "");
  } else {
    const [piece, captured] = [cells[origin], cells[target]];
    const shift = (target % SIZE) - (origin % SIZE);
    cells[origin] = ".";
    if (data.game === "shogi") {
      cells[target] = promotion + piece;
      if (captured !== ".") hands += setOwner(captured.at(-1), side);
    } else {
      cells[target] = promotion ? setOwner(promotion, side) : piece;
      if (piece.toUpperCase() === "P" && captured === ".") cells[origin + shift] = "."; // En passant.
      if (piece.toUpperCase() === "K" && Math.abs(shift) === 2) {
        cells[shift > 0 ? origin + 3 : origin - 4] = ".";
        cells[origin + shift / 2] = setOwner("R", side);
      }
    }
  }
  return { cells, hands, side: 1 - side };
}

const applyMoves = (board, moves) => moves.reduce(applyMove, board);

/** Invert `_pack_stones` of searches.py. */
function unpackStones(text) {
  const cells = [...text].flatMap((character) => [9, 3, 1].map((unit) => ".Ss"[Math.floor((character.charCodeAt(0) - 96) / unit) % 3]));
  return { cells: cells.slice(0, SIZE * SIZE), hands: "", side: 0 };
}

const getCenter = (cell) => [((cell % SIZE) + 0.5) * CELL, (Math.floor(cell / SIZE) + 0.5) * CELL];
const drawAt = (point, attributes, ...children) =>
  createShape("g", { transform: `translate(${point})`, ...attributes }, children);
const drawText = (text, size, className, attributes = {}) =>
  createShape("text", { "font-size": size, class: className, ...attributes }, text);
const drawSquare = (cell, className, inset = 0) =>
  drawAt(getCenter(cell), {}, createShape("rect", {
    x: inset - CELL / 2, y: inset - CELL / 2, width: CELL - 2 * inset, height: CELL - 2 * inset, class: className,
  }));

function listStarPoints() {
  if (SIZE < 9) return [];
  const near = SIZE < 13 ? 2 : 3;
  const middle = (SIZE - 1) / 2;
  const lines = [near, SIZE - 1 - near, ...(SIZE % 2 && SIZE > 13 ? [middle] : [])];
  return [...lines.flatMap((row) => lines.map((column) => row * SIZE + column)), ...(SIZE % 2 ? [middle * (SIZE + 1)] : [])];
}

function drawGrid() {
  if (data.game === "chess") {
    return Array.from({ length: 64 }, (_, cell) => drawSquare(cell, (cell + (cell >> 3)) % 2 ? "dark-square" : "light-square"));
  }
  const [start, count] = data.game === "go" ? [CELL / 2, SIZE] : [0, SIZE + 1];
  const length = (count - 1) * CELL;
  const lines = Array.from({ length: count }, (_, index) => start + index * CELL).map(
    (offset) => `M${start} ${offset}h${length}M${offset} ${start}v${length}`,
  );
  const stars = data.game === "go" ? listStarPoints() : [];
  return [
    createShape("path", { d: lines.join(""), class: "grid" }),
    stars.map((cell) => drawAt(getCenter(cell), {}, createShape("circle", { r: 3.5, class: "star" }))),
  ];
}

function drawPiece(piece) {
  const shade = getShade(getOwner(piece));
  if (data.game === "go") return createShape("circle", { r: 19, class: shade });
  if (data.game === "chess") return drawText(CHESS_GLYPHS[piece.toUpperCase()], 37, `chess-piece ${shade}`);
  return [
    createShape("path", { d: "M0-17L11-12L15 16H-15L-11-12Z", class: shade, transform: `rotate(${180 * getOwner(piece)})` }),
    drawText(piece.toUpperCase(), 15, `on-${shade}`, { "font-weight": 700 }),
  ];
}

function drawHand(hands, side) {
  const pieces = [..."RBGSNLP"].map((letter) => setOwner(letter, side)).filter((piece) => hands.includes(piece));
  return drawAt([0, side ? -MARGIN - HAND_HEIGHT / 2 + 3 : SIZE * CELL + HAND_HEIGHT / 2 + 4], {},
    drawText(pieces.length ? "Hand" : "Empty hand", 12, "label", { x: pieces.length ? 15 : 33 }),
    pieces.map((piece, index) => {
      const count = hands.split(piece).length - 1;
      return drawAt([54 + 46 * index, 0], {}, drawPiece(piece), count > 1 && drawText(count, 13, "label", { x: 23, y: 8 }));
    }),
  );
}

/** Return an arrow for a move of a piece, and the point for its label. The gaps separate it from the cells' centers. */
function drawArrow({ origin, target }, width, attributes, startGap = 12, endGap = -3) {
  const [[x, y], [targetX, targetY]] = [getCenter(origin), getCenter(target)];
  const [length, angle] = [Math.hypot(targetX - x, targetY - y), Math.atan2(targetY - y, targetX - x)];
  const [half, neck] = [width / 2, length - endGap - 16];
  const arrow = createShape("path", {
    d: `M${startGap} ${-half}H${neck}v-6L${length - endGap} 0L${neck} ${half + 6}v-6H${startGap}Z`,
    transform: `translate(${x} ${y}) rotate(${(angle * 180) / Math.PI})`,
    ...attributes,
  });
  const distance = length - Math.min(26, length / 2);
  return [arrow, [x + distance * Math.cos(angle), y + distance * Math.sin(angle)]];
}

/** Draw {move, text, weight} entries, highest first. A `weight` from 0 to 1 sets the depth of the color. */
function drawOverlay(entries) {
  const [arrows, labels] = [[], []];
  for (const [rank, { move, text, weight }] of entries.entries()) {
    const cells = parseMove(move);
    if (cells.target === undefined || (data.game !== "go" && rank >= MAX_LABELS)) continue;
    const fill = `oklch(${(0.9 - 0.44 * weight).toFixed(3)} ${(0.045 + 0.125 * weight).toFixed(3)} 252)`;
    let point = getCenter(cells.target);
    if (cells.origin !== undefined) {
      const [arrow, labelPoint] = drawArrow(cells, 4 + 5 * weight, { class: "arrow", fill, stroke: "#17457e", "stroke-width": 0.7 });
      arrows.unshift(arrow);
      point = labelPoint;
    }
    const radius = data.game === "go" ? 16 : 10;
    const label = cells.dropped ? `${cells.dropped}*${text}` : text;
    const halfWidth = cells.dropped ? 19 : radius;
    labels.unshift(drawAt(point, { class: "overlay", "data-move": getMoveName(move) },
      createShape("rect", {
        x: -halfWidth, y: -radius, width: 2 * halfWidth, height: 2 * radius, rx: data.game === "go" ? 7 : radius, fill,
        class: rank === 0 ? "highest" : null,
      }),
      rank < MAX_LABELS &&
        drawText(label, data.game !== "go" ? 11 : SIZE > 13 ? 19 : 15, weight > 0.62 ? "on-dark" : "on-light", { "font-weight": rank ? 500 : 700 }),
    ));
  }
  return [arrows, labels];
}

function drawPlayedMove(move) {
  const cells = parseMove(move);
  if (cells.target === undefined) return null;
  const frames = [cells.origin, cells.target].filter((cell) => cell !== undefined);
  return frames.map((cell) => drawSquare(cell, "played", 1.5));
}

/** Number the moves of `line` on `board`, which is the position after them. */
function drawLine(board, line) {
  const moves = line.map(parseMove);
  return moves.map((cells, index) => {
    const isReplaced = moves.slice(index + 1).some((later) => later.target === cells.target);
    if (cells.target === undefined) return null;
    if (data.game === "go") {
      const stone = board.cells[cells.target];
      if (isReplaced || stone === ".") return null;
      return drawAt(getCenter(cells.target), { class: "line-move" },
        createShape("circle", { r: 18.5, class: "line-ring" }),
        drawText(index + 1, 21, `on-${getShade(getOwner(stone))}`, { "font-weight": 700 }));
    }
    const shade = getShade((board.side + line.length + index) % 2);
    // The number is at the start of the arrow, or in the corner of the square if a piece stands there.
    const cell = cells.origin ?? cells.target;
    const point = getCenter(cell).map((coordinate) => coordinate - (board.cells[cell] === "." ? 0 : 12));
    return drawAt(point, { class: "line-move" }, createShape("circle", { r: 9, class: shade }), drawText(index + 1, 12, `on-${shade}`));
  });
}

/**
 * Draw `board`, after the moves of `line` if there are any.
 * `last` is the move that led to it, `played` the record's next move, and `overlay` is for `drawOverlay`.
 */
function drawBoard(board, { line = [], last = null, played = null, overlay = [], label = "Board" }) {
  const shown = applyMoves(board, line);
  const [left, top] = [-MARGIN, -MARGIN - HAND_HEIGHT];
  const farMargin = data.game === "go" ? 8 : 10;
  const [width, height] = [MARGIN + SIZE * CELL + farMargin, MARGIN + SIZE * CELL + farMargin + 2 * HAND_HEIGHT];
  const labelSize = SIZE > 13 ? 19 : 12;
  const lastCells = last && !line.length ? parseMove(last) : {};
  const isGo = data.game === "go";
  return createShape("svg", { class: "board", viewBox: [left, top, width, height].join(" "), role: "img", "aria-label": label },
    createShape("rect", { x: left, y: top, width, height, rx: 8, class: "wood" }),
    data.columns.map((name, index) => drawAt([(index + 0.5) * CELL, -MARGIN / 2], {}, drawText(name, labelSize, "label"))),
    data.rows.map((name, index) => drawAt([-MARGIN / 2, (index + 0.5) * CELL], {}, drawText(name, labelSize, "label"))),
    drawGrid(),
    !isGo && [lastCells.origin, lastCells.target].map((cell) => cell !== undefined && drawSquare(cell, "last-square")),
    line.map(parseMove).map((cells) => cells.origin !== undefined && drawArrow(cells, 6, { class: "arrow", fill: "#1f6fd0" }, 0, 9)[0]),
    shown.cells.map((piece, cell) => piece !== "." && drawAt(getCenter(cell), { class: "piece" }, drawPiece(piece))),
    isGo && lastCells.target !== undefined && shown.cells[lastCells.target] !== "." &&
      drawAt(getCenter(lastCells.target), {}, createShape("circle", { r: 5, class: `on-${getShade(getOwner(shown.cells[lastCells.target]))}` })),
    data.game === "shogi" && [0, 1].map((side) => drawHand(shown.hands, side)),
    played && !line.length && drawPlayedMove(played),
    drawLine(shown, line),
    drawOverlay(overlay),
  );
}
