// The SVG elements of node boxes and edge labels. Mirrors treeviz/render/svg.py.

const BOX_RADIUS = 7;
const EDGE_LABEL_RADIUS = 10;
const MIN_BAR_FRACTION = 0.02;
const TEXT_ANCHORS = { 0: null, 0.5: "middle", 1: "end" };

/** Return the font attributes for the root element of a diagram. */
function getFontAttributes(payload) {
  return { "font-family": payload.fontFamily, "text-rendering": "geometricPrecision", direction: "ltr" };
}

/** Draw `text` on the baseline `y`. `anchor` is the fraction of its width that lies to the left of `x`. */
function drawText(x, y, text, fill, { fontSize = 12, isBold = false, anchor = 0 } = {}) {
  const style = { "font-size": fontSize, "font-weight": isBold && "bold", "text-anchor": TEXT_ANCHORS[anchor] };
  return createSvg("text", { x, y, fill, ...style }, text);
}

/** Draw a rounded rectangle whose stroke lies inside `width` and `height`. */
function drawFrame({ x = 0, y = 0, width, height, radius, fill, stroke, strokeWidth = 1 }) {
  return createSvg("rect", {
    x: x + strokeWidth / 2,
    y: y + strokeWidth / 2,
    width: width - strokeWidth,
    height: height - strokeWidth,
    rx: radius - strokeWidth / 2,
    fill,
    stroke,
    "stroke-width": strokeWidth,
  });
}

/** Return the `{colorIndex, start, end}` of each class in `node`, as fractions of a stacked bar. */
function getClassSegments(tree, node) {
  // Class codes alternate with the ends of their segments.
  const numbers = tree.getLabel("classSegments", node).split(" ").map(Number);
  const segments = [];
  for (let index = 0; index + 1 < numbers.length; index += 2) {
    segments.push({ colorIndex: numbers[index], start: numbers[index - 1] ?? 0, end: numbers[index + 1] });
  }
  return segments;
}

/** Draw the bar of a visible node: its class distribution, or its value within the tree's range. */
function drawBar(tree, { node, box, isDrawnAsLeaf }, theme) {
  function drawSegment(start, end, fill) {
    const left = roundHalfToEven(start * box.contentWidth);
    const width = roundHalfToEven(end * box.contentWidth) - left;
    return createSvg("rect", {
      x: box.metrics.padding + left,
      y: box.graphicTop,
      width,
      height: box.metrics.barHeight,
      fill,
    });
  }

  if (tree.payload.classNames) {
    const segments = getClassSegments(tree, node);
    return segments.map(({ colorIndex, start, end }) => drawSegment(start, end, theme.nodeColors[colorIndex]));
  }
  const colorIndex = tree.colorIndex[node];
  const trackColor = isDrawnAsLeaf ? theme.leafTrackColors[colorIndex] : theme.splitTrackColor;
  const fraction = Math.max(tree.quantizedValue[node] / tree.payload.maxQuantizedValue, MIN_BAR_FRACTION);
  return [drawSegment(0, 1, trackColor), drawSegment(0, fraction, theme.nodeColors[colorIndex])];
}

/** Draw the box of `visibleNode`, with its top left corner at the origin. */
function drawNodeBox(tree, visibleNode, theme) {
  const { node, box, isDrawnAsLeaf, hiddenCount, isOnPath } = visibleNode;
  const fill = (isDrawnAsLeaf ? theme.leafFills : theme.splitFills)[tree.fillIndex[node]];
  const headingColor = isDrawnAsLeaf ? theme.leafTextColors[tree.colorIndex[node]] : theme.foreground;
  const frame = { width: box.width, height: box.frameHeight, radius: BOX_RADIUS, fill, stroke: theme.border };

  const { padding, headingSize } = box.metrics;
  const elements = [];
  if (hiddenCount) {
    for (const inset of [2 * STACK_OFFSET, STACK_OFFSET]) {
      elements.push(drawFrame({ ...frame, x: inset, y: inset, width: box.width - 2 * inset }));
    }
  }
  elements.push(drawFrame(isOnPath ? { ...frame, stroke: theme.foreground, strokeWidth: 2 } : frame));
  for (const { baseline, text, style } of box.textLines) {
    const color = style.colorRole === "heading" ? headingColor : theme[style.colorRole];
    elements.push(drawText(padding, baseline, text, color, style));
  }
  if (box.chart) elements.push(drawChart(visibleNode, theme));
  if (box.hasBar) elements.push(...drawBar(tree, visibleNode, theme));
  if (tree.payload.idLabelWidth > 0) {
    const idStyle = { fontSize: 10, anchor: 1 };
    elements.push(
      drawText(box.width - padding, padding + headingSize - 2, `#${tree.nodeId[node]}`, theme.muted, idStyle),
    );
  }
  return elements;
}

/** Draw the label on the edge into a visible node, with its top left corner at the origin. */
function drawEdgeLabel({ edgeLabel, isOnPath }, theme) {
  const { width, height, lines, style } = edgeLabel;
  const fill = isOnPath ? theme.foreground : theme.nodeFill;
  const stroke = isOnPath ? theme.foreground : theme.border;
  const textColor = isOnPath ? theme.background : theme.foreground;
  return [
    drawFrame({ width, height, radius: EDGE_LABEL_RADIUS, fill, stroke }),
    lines.map((line, index) => drawText(width / 2, 14 + EDGE_LABEL_LINE_HEIGHT * index, line, textColor, style)),
  ];
}
