// Edge bands, whose width is proportional to their sample count. Mirrors treeviz/scene/edges.py.

const MAX_EDGE_WIDTH = 24;
const MIN_PATH_EDGE_WIDTH = 2;
// A narrower edge has one color.
const MIN_STRIPED_EDGE_WIDTH = 2;
// The last color of an edge palette, for nodes that have no value.
const NEUTRAL_COLOR_INDEX = -1;

/** Return the width of the edge into a visible node, relative to `rootNode`. An edge of width 0 is a line. */
function computeEdgeWidth(tree, { node, isOnPath }, rootNode) {
  const width = (MAX_EDGE_WIDTH * tree.sampleCount[node]) / Math.max(tree.sampleCount[rootNode], 1);
  return Math.max(width < 0.5 ? 0 : width, isOnPath ? MIN_PATH_EDGE_WIDTH : 0);
}

/** Return the `{colorIndex, start, end}` of each stripe of the edge into a visible node, as fractions of `width`. */
function getEdgeStripes(tree, { node, isLeaf }, width) {
  if (width >= MIN_STRIPED_EDGE_WIDTH && tree.getLabel("classSegments", node)) return getClassSegments(tree, node);
  const hasValue = isLeaf || tree.payload.hasInternalValues;
  return [{ colorIndex: hasValue ? tree.colorIndex[node] : NEUTRAL_COLOR_INDEX, start: 0, end: 1 }];
}

/** Draw the edge into `visibleNode` as one path per stripe. Sibling edges leave their parent side by side. */
function drawEdge({ tree, rootNode, style }, visibleNode, edgePalettes) {
  const { parent, isOnPath, crossCenter, edgeCurveEnd, depthStart } = visibleNode;
  const siblingWidths = parent.children.map((sibling) => computeEdgeWidth(tree, sibling, rootNode));
  const childPosition = parent.children.indexOf(visibleNode);
  const width = siblingWidths[childPosition];
  const offsetAtParent = sum(siblingWidths.slice(0, childPosition)) - sum(siblingWidths) / 2;

  let palette = edgePalettes.thin;
  if (isOnPath) palette = edgePalettes.highlighted;
  else if (width >= MIN_STRIPED_EDGE_WIDTH) palette = edgePalettes.normal;

  const curveStart = parent.depthEnd - 1;
  const curveMiddle = (curveStart + edgeCurveEnd) / 2;

  function formatPoint(crossPosition, depthPosition) {
    const point = toPoint(crossPosition, depthPosition, style.isHorizontal);
    return point.map((coordinate) => Number(coordinate.toFixed(1))).join(" ");
  }

  // From the parent to the child: the four points of a cubic Bézier curve, then the end of a straight segment.
  function getSidePoints(fraction) {
    const positionAtParent = parent.crossCenter + offsetAtParent + fraction * width;
    const positionAtChild = crossCenter + (fraction - 0.5) * width;
    return [
      formatPoint(positionAtParent, curveStart),
      formatPoint(positionAtParent, curveMiddle),
      formatPoint(positionAtChild, curveMiddle),
      formatPoint(positionAtChild, edgeCurveEnd),
      formatPoint(positionAtChild, depthStart),
    ];
  }

  return getEdgeStripes(tree, visibleNode, width).map(({ colorIndex, start, end }) => {
    const forwardPoints = getSidePoints(start);
    let pathData = `M${forwardPoints[0]}C${forwardPoints.slice(1, 4).join(" ")}L${forwardPoints[4]}`;
    if (width) {
      const returnPoints = getSidePoints(end).reverse();
      pathData += `L${returnPoints[0]}L${returnPoints[1]}C${returnPoints.slice(2).join(" ")}z`;
    }
    const color = palette.at(colorIndex);
    return createSvg("path", { d: pathData, fill: width ? color : "none", stroke: color });
  });
}
