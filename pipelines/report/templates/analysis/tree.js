// Diagrams of a search tree, and the section that shows the top of the finished tree.

const NODE = { width: 64, height: 46, columnWidth: 70, rowHeight: 70 };

const createNode = (path) => ({ path, children: [], visits: 0, value: null });

/** Return the descendant of `root` at `path`, which is a list of moves. Missing nodes are created. */
function ensureNode(root, path) {
  return path.reduce((node, move, depth) => {
    let child = node.children.find((other) => other.path[depth] === move);
    if (!child) node.children.push((child = createNode(path.slice(0, depth + 1))));
    return child;
  }, root);
}

const listNodes = (node) => [node, ...node.children.flatMap(listNodes)];
const isPrefix = (prefix, path) => prefix.every((move, depth) => move === path[depth]);

/** Give each leaf a column, and center each other node above its children. Return the diagram's size. */
function layOutTree(root) {
  let columnCount = 0;
  function setCoordinates(node) {
    node.children.forEach(setCoordinates);
    node.x = node.children.length ? (node.children[0].x + node.children.at(-1).x) / 2 : (columnCount++ + 0.5) * NODE.columnWidth;
    node.y = node.path.length * NODE.rowHeight + NODE.height / 2 + 3;
  }
  setCoordinates(root);
  return [columnCount * NODE.columnWidth + 16, Math.max(...listNodes(root).map((node) => node.y)) + NODE.height];
}

function drawNode(node, position, isActive, onSelect) {
  const depth = node.path.length;
  const label = depth ? getMoveLabel(node.path.at(-1)) : "Root";
  const controls = onSelect && {
    role: "button",
    tabindex: 0,
    "data-key": `/${node.path.join("/")}`,
    "aria-label": `${node.path.map(getMoveLabel).join(" ") || label}: ${node.visits} visits`,
    click: () => onSelect(node.path),
    keydown: (event) => {
      if (event.key !== "Enter" && event.key !== " ") return;
      event.preventDefault();
      onSelect(node.path);
    },
  };
  const shade = depth ? getShade((position.side + depth - 1) % 2) : "root";
  const lines = [`N ${formatCount(node.visits)}`, ...(node.value === null ? [] : [`Q ${formatValue(node.value, 2)}`])];
  const top = -6.5 * lines.length;
  return drawAt([node.x, node.y], { class: `node ${shade}${isActive ? " active" : ""}`, ...controls },
    createShape("rect", { x: -NODE.width / 2, y: -NODE.height / 2, width: NODE.width, height: NODE.height, rx: 8 }),
    createShape("text", { y: top, class: "name" }, label),
    lines.map((text, index) => createShape("text", { y: top + 13.5 + 12.5 * index }, text)),
  );
}

/**
 * Draw the tree into `container`, with `activePath` highlighted and scrolled into view.
 * A node may have a `badge`, which is a text above it, and `isExpanding`.
 */
function renderTree(container, root, position, activePath, onSelect) {
  const [width, height] = layOutTree(root);
  const nodes = listNodes(root);
  const isActive = (node) => activePath.length > 0 && isPrefix(node.path, activePath);
  const edges = nodes.map((node) => node.children.map((child) => {
    const [top, bottom] = [node.y + NODE.height / 2, child.y - NODE.height / 2];
    return createShape("path", {
      d: `M${node.x} ${top}C${node.x} ${bottom} ${child.x} ${top} ${child.x} ${bottom}`,
      class: isActive(child) ? "edge active" : "edge",
      "stroke-width": onSelect ? 1.2 + 6 * Math.sqrt(child.visits / root.visits) : isActive(child) ? 3 : 1.5,
    });
  }));
  const decorations = nodes.map((node) => [
    node.isExpanding && createShape("path", {
      d: [-2, -1, 0, 1, 2].map((slope) => `M${node.x} ${node.y + NODE.height / 2}l${12 * slope} 17`).join(""),
      class: "edge active", "stroke-width": 2,
    }),
    node.badge && createShape("text", { x: node.x + 8, y: node.y - NODE.height / 2 - 10, class: "badge" }, node.badge),
  ]);
  const scale = Math.min(1.15, Math.max(0.8, container.clientWidth / width));
  replaceContent(container, createShape("svg", {
    viewBox: `0 0 ${width} ${height}`, width: Math.floor(scale * width), height: scale * height, role: "group", "aria-label": "Search tree",
  }, edges, nodes.map((node) => drawNode(node, position, isActive(node), onSelect)), decorations));
  const leaf = ensureNode(root, activePath);
  container.scrollTo(scale * leaf.x - container.clientWidth / 2, scale * (leaf.y + NODE.height) - container.clientHeight);
}

/** Show the finished tree of `player` at the position `index`, and the board after the moves of `path`. */
function renderFinishedTree(player, index, path) {
  const [position, { tree }] = [data.positions[index], player.results[index]];
  const root = Object.assign(createNode([]), { visits: player.simulations });
  for (const [moves, visits, value] of tree) Object.assign(ensureNode(root, moves.split(" ")), { visits, value });
  getElement("tree-caption").textContent =
    `The most visited nodes after ${formatCount(player.simulations)} simulations. A node has the color of the side ` +
    `that made its move, and its Q is for that side${KOMI_SUFFIX}. Select a node to see its position.`;
  const line = path ?? listNodes(root).find((node) => !node.children.length).path;
  renderTree(getElement("tree-diagram"), root, position, line, (selected) => renderFinishedTree(player, index, selected));
  replaceContent(getElement("tree-board"), drawBoard(parseBoard(position), { line, label: "Board at the selected node" }));
}
