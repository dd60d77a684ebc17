// The layout and the SVG layers of the visible nodes, in the current style.

const EMPTY_EDGE_LABEL = { width: 0, height: 0, lines: [] };
const ROW_HEIGHT = matchMedia("(pointer: coarse)").matches ? 32 : 24;

/** Add flags, a box and coordinates to each visible node of `state`. Return the size of the picture. */
function layOutVisibleNodes(state, maxWidth, rowHeight = ROW_HEIGHT) {
  const { tree, style, visibleNodes, decisionPath } = state;
  const nextNodeOnPath = new Map(decisionPath.map((node, index) => [node, decisionPath[index + 1]]));
  for (const visibleNode of visibleNodes) {
    const { node, children } = visibleNode;
    visibleNode.isLeaf = state.isLeaf(node);
    visibleNode.hiddenCount = visibleNode.isLeaf || children.length ? 0 : state.countDescendants(node);
    visibleNode.isDrawnAsLeaf = visibleNode.isLeaf || (visibleNode.hiddenCount > 0 && tree.payload.hasInternalValues);
    visibleNode.isOnPath = nextNodeOnPath.has(node);
    visibleNode.markerPosition = null;
  }
  if (style.isIndented) return layOutTable(tree, visibleNodes, maxWidth, rowHeight);

  for (const visibleNode of visibleNodes) {
    const { node, parent, isDrawnAsLeaf } = visibleNode;
    visibleNode.box = getNodeBox(tree, visibleNode, style);
    visibleNode.edgeLabel = parent ? getEdgeLabelBox(tree, node, style) : EMPTY_EDGE_LABEL;
    const nextNode = nextNodeOnPath.get(node);
    if (visibleNode.box.chart && !isDrawnAsLeaf && nextNode !== undefined) {
      const value = state.encodedValues[tree.feature[node]] ?? NaN;
      visibleNode.markerPosition = computeMarkerPosition(
        visibleNode.box.chart,
        value,
        nextNode - tree.firstChild[node],
      );
    }
  }
  return layOutTree(visibleNodes, style);
}

/** Return `visibleNodes` in depth-first preorder, which is the order for screen readers and the keyboard. */
function sortInPreorder(visibleNodes) {
  const preorder = [];
  const stack = visibleNodes.slice(0, 1);
  while (stack.length) {
    const visibleNode = stack.pop();
    preorder.push(visibleNode);
    stack.push(...visibleNode.children.toReversed());
  }
  return preorder;
}

/** Draw the card or row of `visibleNode` in the style of `state`. */
function drawNode(state, visibleNode, theme) {
  return state.style.isIndented ? drawTableRow(state, visibleNode, theme) : drawNodeBox(state.tree, visibleNode, theme);
}

/** Give the group `element` the position and the data attributes of `visibleNode`, and return it. */
function placeNodeElement(tree, visibleNode, element) {
  return setAttributes(element, {
    "data-node": tree.nodeId[visibleNode.node],
    "data-path": visibleNode.isOnPath && "",
    transform: `translate(${visibleNode.x} ${visibleNode.y})`,
  });
}

/** Draw the edges into `visibleNodes`, and then their labels. */
function drawEdgeLayer(state, visibleNodes, theme) {
  const { tree, style } = state;
  const childNodes = visibleNodes.filter(({ parent }) => parent);
  const edgePalettes = state.decisionPath.length ? theme.edgePalettes.withPath : theme.edgePalettes.withoutPath;

  // The edges on the decision path come last, so that they are on top.
  const edges = childNodes
    .toSorted((first, second) => first.isOnPath - second.isOnPath)
    .map((visibleNode) => {
      const attributes = { "data-edge": tree.nodeId[visibleNode.node], "data-taken": visibleNode.isOnPath && "" };
      const shapes = style.isIndented ? drawTableGuide(visibleNode, theme) : drawEdge(state, visibleNode, edgePalettes);
      return createSvg("g", attributes, shapes);
    });
  const edgeLabels = (style.isIndented ? [] : childNodes).map((visibleNode) => {
    const attributes = {
      "data-label": tree.nodeId[visibleNode.node],
      "data-taken": visibleNode.isOnPath && "",
      transform: `translate(${visibleNode.labelX} ${visibleNode.labelY})`,
    };
    return createSvg("g", attributes, drawEdgeLabel(visibleNode, theme));
  });
  return [...edges, ...edgeLabels];
}

/** Draw many cards without their text, as one path per color. */
function drawOverview({ tree, style }, visibleNodes, theme) {
  const pathsByColor = new Map();
  const linesByIsOnPath = ["", ""];
  for (const { node, parent, x, y, box, crossCenter, depthStart, isOnPath } of visibleNodes) {
    const color = isOnPath ? theme.foreground : theme.nodeColors[tree.colorIndex[node]];
    pathsByColor.set(color, (pathsByColor.get(color) ?? "") + formatRectanglePath([x, y, box.width, box.height]));
    if (!parent) continue;
    const start = toPoint(parent.crossCenter, parent.depthEnd, style.isHorizontal);
    linesByIsOnPath[Number(isOnPath)] += `M${start}L${toPoint(crossCenter, depthStart, style.isHorizontal)}`;
  }
  const lines = linesByIsOnPath.map((d, isOnPath) => {
    return createSvg("path", {
      d,
      stroke: isOnPath ? theme.foreground : theme.border,
      "vector-effect": "non-scaling-stroke",
    });
  });
  return [...lines, ...[...pathsByColor].map(([fill, d]) => createSvg("path", { d, fill }))];
}

/** Return the attributes of a rectangle that is `distance` outside a card, or just inside a row. */
function getOutlineBounds({ width, height }, isIndented, distance) {
  const outset = isIndented ? distance / 2 - 3 : distance;
  return { x: -outset, y: -outset, width: width + 2 * outset, height: height + 2 * outset, rx: isIndented ? 3 : 10 };
}
