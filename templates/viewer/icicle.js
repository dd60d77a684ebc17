// The icicle plot of a large tree: one row per level, in which a node's width is proportional to its sample count.

const MIN_ICICLE_NODES = 32;
const MAX_ICICLE_LEVELS = 10;
const ICICLE_ROW_HEIGHT = 7;
// As a fraction of the plot's width.
const MIN_ICICLE_CELL_WIDTH = 1 / 500;

/** Divide the width of an icicle cell among the children of its node, and return their cells. */
function splitIcicleCell(tree, { node, depth, left, width }) {
  const getWeight = (child) => {
    return tree.payload.hasSampleCounts ? tree.sampleCount[child] : tree.descendantCount[child] + 1;
  };
  const children = tree.getChildren(node);
  const totalWeight = sum(children.map(getWeight)) || 1;
  let childLeft = left;
  return children.map((child) => {
    const cell = { node: child, depth: depth + 1, left: childLeft, width: (width * getWeight(child)) / totalWeight };
    childLeft += cell.width;
    return cell;
  });
}

/** Return the `{node, depth, left, width}` of each cell in breadth-first order, as fractions of the plot's width. */
async function computeIcicleCells(state) {
  const { tree } = state;
  let level = [{ node: state.rootNode, depth: 0, left: 0, width: 1 }];
  const cells = [...level];
  for (let depth = 1; depth < MAX_ICICLE_LEVELS && level.length; depth++) {
    const splitCells = level.filter(({ node }) => !state.isLeaf(node));
    await tree.loadNodes(splitCells.flatMap(({ node }) => tree.getChildren(node)));
    level = splitCells.flatMap((cell) => splitIcicleCell(tree, cell));
    level = level.filter(({ width }) => width >= MIN_ICICLE_CELL_WIDTH);
    cells.push(...level);
  }
  return cells;
}

/** Return the color of the icicle cell of `node`. */
function getIcicleColor(state, node) {
  const { tree, theme } = state;
  if (node === state.selectedNode) return theme.foreground;
  const hasValue = tree.payload.hasInternalValues || state.isLeaf(node);
  return hasValue ? theme.nodeColors[tree.colorIndex[node]] : theme.border;
}

/** Create the canvas of the icicle plot, or nothing for a small tree. Nodes that `diagram` hides are faded. */
function createIciclePlot(state, diagram) {
  const { tree } = state;
  if (tree.nodeCount < MIN_ICICLE_NODES) return null;
  const height = ICICLE_ROW_HEIGHT * Math.min(MAX_ICICLE_LEVELS, tree.payload.maxDepth + 1);
  const canvas = createHtml("canvas", {
    role: "img",
    "aria-label":
      "An overview of the tree's top levels. Each node is as wide as its rows, and those on show are darker.",
  });
  canvas.style.height = `${height}px`;
  let cells = [];
  // Reading the width at each update would force a layout.
  let canvasWidth = 0;

  function findNodeAtPointer({ offsetX, offsetY }) {
    const x = offsetX / canvas.clientWidth;
    const isHit = ({ left, width, depth }) => depth * ICICLE_ROW_HEIGHT <= offsetY && x >= left && x < left + width;
    return cells.findLast(isHit)?.node;
  }

  function formatTooltip(node) {
    const heading = `#${tree.nodeId[node]} ${tree.getConditionLabel(node)}`;
    return joinWithDots(heading, tree.getLabel("sampleCount", node), tree.getLabel("distribution", node));
  }

  async function updateCells() {
    cells = await computeIcicleCells(state);
  }

  function paintCanvas() {
    canvas.width = canvasWidth * devicePixelRatio;
    canvas.height = height * devicePixelRatio;
    const context = canvas.getContext("2d");
    context.scale(devicePixelRatio, devicePixelRatio);
    for (const { node, depth, left, width } of cells) {
      context.globalAlpha = diagram.visibleNodesByIndex.has(node) ? 1 : 0.4;
      context.fillStyle = getIcicleColor(state, node);
      const pixelWidth = Math.max(width * canvasWidth - 1, 0.5);
      context.fillRect(left * canvasWidth, depth * ICICLE_ROW_HEIGHT, pixelWidth, ICICLE_ROW_HEIGHT - 1);
    }
  }

  canvas.addEventListener("click", (event) => {
    const node = findNodeAtPointer(event);
    if (node !== undefined) state.revealNode(node);
  });
  canvas.addEventListener("pointermove", (event) => {
    const node = findNodeAtPointer(event);
    canvas.title = node === undefined ? "" : formatTooltip(node);
  });
  state.addChangeListener(() => `${state.rootNode} ${state.pruningStep}`, updateCells);
  state.addListener(paintCanvas);
  new ResizeObserver(() => {
    canvasWidth = canvas.clientWidth;
    if (diagram.size) paintCanvas();
  }).observe(canvas);
  return canvas;
}
