// Reingold-Tilford tree layout. Mirrors treeviz/scene/tidy_layout.py and treeviz/scene/layout.py.
// The depth axis runs from the root to the leaves, and the cross axis is perpendicular to it.

const NODE_SPACING = 12;
const EDGE_LABEL_SPACING = 6;
const MIN_CURVE_LENGTH = 30;
const MAX_CURVE_LENGTH = 100;

/**
 * One side of a subtree: its outermost cross-axis position on each level, from the deepest level up.
 * @typedef {{positions: number[], shift: number}} Contour `shift` is added to every position.
 */

/** Return `contour` moved by `distance`. The result shares its `positions`. */
function shiftContour({ positions, shift }, distance) {
  return { positions, shift: shift + distance };
}

/** Return the `outer` contour, continued by the levels of `inner` that are deeper. Modifies `inner`. */
function mergeContours(outer, inner) {
  const extraLevelCount = inner.positions.length - outer.positions.length;
  if (extraLevelCount <= 0) return outer;
  outer.positions.forEach((position, index) => {
    inner.positions[extraLevelCount + index] = position + (outer.shift - inner.shift);
  });
  return inner;
}

/** Return how far a subtree with `leftContour` must move to clear the previous subtrees' `rightContour`. */
function computeSeparation(rightContour, leftContour) {
  const sharedLevelCount = Math.min(rightContour.positions.length, leftContour.positions.length);
  let overlap = -Infinity;
  for (let level = 1; level <= sharedLevelCount; level++) {
    overlap = Math.max(overlap, rightContour.positions.at(-level) - leftContour.positions.at(-level));
  }
  return overlap + rightContour.shift - leftContour.shift;
}

/** Set the contours of `visibleNode`, and the `offset` of each child from it. The children must have contours. */
function layOutChildren(visibleNode, halfBreadth) {
  const { children } = visibleNode;
  visibleNode.offset = 0;
  if (!children.length) {
    visibleNode.leftContour = { positions: [-halfBreadth], shift: 0 };
    visibleNode.rightContour = { positions: [halfBreadth], shift: 0 };
    return;
  }

  let { leftContour, rightContour } = children[0];
  for (const child of children.slice(1)) {
    child.offset = computeSeparation(rightContour, child.leftContour);
    leftContour = mergeContours(leftContour, shiftContour(child.leftContour, child.offset));
    rightContour = mergeContours(shiftContour(child.rightContour, child.offset), rightContour);
  }

  const center = children.at(-1).offset / 2;
  for (const child of children) child.offset -= center;
  leftContour.positions.push(center - halfBreadth - leftContour.shift);
  rightContour.positions.push(center + halfBreadth - rightContour.shift);
  visibleNode.leftContour = shiftContour(leftContour, -center);
  visibleNode.rightContour = shiftContour(rightContour, -center);
}

/** Set the `crossCenter` of each of `visibleNodes`. `getBreadth` returns a node's size on the cross axis. */
function layOutCrossAxis(visibleNodes, getBreadth, spacing) {
  for (const visibleNode of visibleNodes.toReversed()) {
    layOutChildren(visibleNode, (getBreadth(visibleNode) + spacing) / 2);
  }
  let minPosition = 0;
  for (const visibleNode of visibleNodes) {
    visibleNode.offset += visibleNode.parent?.offset ?? 0;
    minPosition = Math.min(minPosition, roundHalfToEven(visibleNode.offset) - Math.floor(getBreadth(visibleNode) / 2));
  }
  for (const visibleNode of visibleNodes) visibleNode.crossCenter = roundHalfToEven(visibleNode.offset) - minPosition;
}

/** Return the depth-axis `start` and `labelLength` of each level. `depthDimension` is "width" or "height". */
function layOutLevels(visibleNodes, depthDimension, isCompact) {
  const levels = [];
  for (const { depth, crossCenter, parent, box, edgeLabel } of visibleNodes) {
    const level = (levels[depth] ??= { start: 0, maxEdgeSpan: 0, labelLength: 0, boxLength: 0 });
    level.boxLength = Math.max(level.boxLength, box[depthDimension]);
    if (parent) {
      level.maxEdgeSpan = Math.max(level.maxEdgeSpan, Math.abs(crossCenter - parent.crossCenter));
      level.labelLength = Math.max(level.labelLength, edgeLabel[depthDimension] + EDGE_LABEL_SPACING);
    }
  }
  for (let depth = 1; depth < levels.length; depth++) {
    const level = levels[depth];
    const previousLevel = levels[depth - 1];
    const curveLength = Math.min(MIN_CURVE_LENGTH + Math.floor(level.maxEdgeSpan / 14), MAX_CURVE_LENGTH);
    level.start =
      previousLevel.start +
      previousLevel.boxLength +
      (isCompact ? Math.floor(curveLength / 2) : curveLength) +
      level.labelLength;
  }
  return levels;
}

/** Convert a position on the cross and depth axes to `[x, y]`. */
function toPoint(crossPosition, depthPosition, isHorizontal) {
  return isHorizontal ? [depthPosition, crossPosition] : [crossPosition, depthPosition];
}

/**
 * Set the coordinates of `visibleNodes`, and return the `{width, height}` of the tree.
 * @param {VisibleNode[]} visibleNodes In breadth-first order, each with its `box` and `edgeLabel`.
 */
function layOutTree(visibleNodes, { isHorizontal, isCompact }) {
  const [crossDimension, depthDimension] = isHorizontal ? ["height", "width"] : ["width", "height"];
  const getBreadth = ({ box, edgeLabel }) => Math.max(box[crossDimension], edgeLabel[crossDimension]);
  layOutCrossAxis(visibleNodes, getBreadth, isCompact ? NODE_SPACING / 2 : NODE_SPACING);
  const levels = layOutLevels(visibleNodes, depthDimension, isCompact);

  const size = { width: 0, height: 0 };
  for (const visibleNode of visibleNodes) {
    const { box, edgeLabel, crossCenter } = visibleNode;
    const { start, labelLength } = levels[visibleNode.depth];
    visibleNode.depthStart = start;
    visibleNode.depthEnd = start + box[depthDimension];
    visibleNode.edgeCurveEnd = start - labelLength + 4;

    const boxCrossStart = crossCenter - Math.floor(box[crossDimension] / 2);
    const labelCrossStart = crossCenter - Math.floor(edgeLabel[crossDimension] / 2);
    const labelDepthStart = start - EDGE_LABEL_SPACING - edgeLabel[depthDimension];
    [visibleNode.x, visibleNode.y] = toPoint(boxCrossStart, start, isHorizontal);
    [visibleNode.labelX, visibleNode.labelY] = toPoint(labelCrossStart, labelDepthStart, isHorizontal);
    size.width = Math.max(size.width, visibleNode.x + box.width, visibleNode.labelX + edgeLabel.width);
    size.height = Math.max(size.height, visibleNode.y + box.height, visibleNode.labelY + edgeLabel.height);
  }
  return size;
}
