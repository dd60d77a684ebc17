// The content and size of node boxes and edge labels, in pixels.
// Mirrors treeviz/scene/node_boxes.py, and the edge labels of treeviz/scene/edges.py.

// A collapsed node is drawn as a stack of three boxes, offset by this distance.
const STACK_OFFSET = 4;
const EDGE_LABEL_LINE_HEIGHT = 15;
const REGULAR_METRICS = {
  headingSize: 14,
  fontSize: 12,
  padding: 9,
  barHeight: 7,
  minContentWidth: 96,
  maxContentWidth: 230,
  maxLabelWidth: 170,
  labelPadding: 9,
};
const COMPACT_METRICS = {
  headingSize: 12,
  fontSize: 11,
  padding: 5,
  barHeight: 4,
  minContentWidth: 52,
  maxContentWidth: 190,
  maxLabelWidth: 104,
  labelPadding: 6,
};

/** Return the `{text, colorRole}` of each line below the heading of a visible node, in a Style. */
function getNodeTextLines(tree, { node, isLeaf, isDrawnAsLeaf, hiddenCount }, { isCompact, isHorizontal }) {
  const { enabledFields, positiveCode, hasDefaultFields, hasImpurities } = tree.payload;
  // `field` is a name in the `fields` option.
  const getEnabledLabel = (field, labelName) => (enabledFields.includes(field) ? tree.getLabel(labelName, node) : "");
  const distribution = getEnabledLabel("mix", "distribution");
  const leafRate = isDrawnAsLeaf && positiveCode !== null ? distribution : "";
  let countDetail = distribution;
  if (isDrawnAsLeaf) countDetail = isCompact ? leafRate : getEnabledLabel("rows", "sampleFraction");
  const omitsGain = isDrawnAsLeaf || (isCompact && hasDefaultFields && hasImpurities);
  const impurity = joinWithDots(getEnabledLabel("impurity", "impurity"), !omitsGain && getEnabledLabel("gain", "gain"));
  const lines = [
    { text: isCompact ? "" : leafRate, colorRole: "foreground" },
    { text: joinWithDots(getEnabledLabel("rows", "sampleCount"), countDetail), colorRole: "foreground" },
    { text: getEnabledLabel("counts", "classCounts"), colorRole: "foreground" },
    { text: getEnabledLabel("rows", "referenceStatistics"), colorRole: "foreground" },
    { text: getEnabledLabel("test", "testStatistics"), colorRole: "foreground" },
    { text: impurity, colorRole: "muted" },
    { text: isLeaf ? getEnabledLabel("test", "holdoutWarning") : "", colorRole: "alert" },
    { text: isLeaf ? getEnabledLabel("test", "holdoutNote") : "", colorRole: "muted" },
    { text: hiddenCount ? `+ ${formatCount(hiddenCount, "node")} hidden` : "", colorRole: "foreground" },
  ];
  const breakLine = ({ text, colorRole }) => text.split(/ · (.* .*)/).map((part) => ({ text: part, colorRole }));
  return (isCompact && !isHorizontal ? lines.flatMap(breakLine) : lines).filter(({ text }) => text);
}

/** Return the result of `build`, which `tree` caches under `key`. */
function getCachedBox(tree, key, build) {
  if (!tree.boxCache.has(key)) tree.boxCache.set(key, build());
  return tree.boxCache.get(key);
}

/** Return the size, text lines and graphic (a chart or a bar) of the box of `visibleNode` in `style`. */
function getNodeBox(tree, visibleNode, style) {
  const { node, isLeaf, hiddenCount } = visibleNode;
  const key = `${node} ${isLeaf} ${hiddenCount} ${style.isCompact} ${style.isHorizontal}`;
  return getCachedBox(tree, key, () => buildNodeBox(tree, visibleNode, style));
}

/** Measure the box that `getNodeBox` returns. */
function buildNodeBox(tree, visibleNode, style) {
  const { payload } = tree;
  const { node, isDrawnAsLeaf, hiddenCount } = visibleNode;
  const metrics = style.isCompact ? COMPACT_METRICS : REGULAR_METRICS;
  const { headingSize, fontSize, padding, barHeight, minContentWidth, maxContentWidth } = metrics;
  const textLines = [];
  let contentWidth = 0;
  let y = padding - 5;

  function addParagraph(text, textStyle, maxWidth) {
    // With several targets, each starts a new line.
    const isPerTarget = payload.isMultiOutput && text.includes("; ");
    const segments = isPerTarget ? text.replaceAll(" · ", "; ").split("; ") : [text];
    for (const segment of segments) {
      for (const line of wrapText(payload, segment, textStyle, maxWidth)) {
        y += Math.floor((textStyle.fontSize * 9) / 7);
        contentWidth = Math.max(contentWidth, measureTextWidth(payload, line, textStyle));
        textLines.push({ baseline: y, text: line, style: textStyle });
      }
    }
  }

  const headingStyle = { fontSize: headingSize, isBold: true, colorRole: "heading" };
  addParagraph(tree.getHeading(node, isDrawnAsLeaf), headingStyle, maxContentWidth - payload.idLabelWidth);

  const chart = style.isCompact ? undefined : (isDrawnAsLeaf ? payload.leafCharts : payload.splitCharts)[node];
  const hasBar = !chart && payload.hasInternalValues && payload.enabledFields.includes("mix");
  const graphicTop = y + barHeight;
  contentWidth = Math.max(contentWidth + payload.idLabelWidth, minContentWidth, chart?.width ?? 0);
  if (chart) y = graphicTop + chart.height + 2;
  else if (hasBar) y = graphicTop + barHeight + 1;
  else y += 2;

  for (const { text, colorRole } of getNodeTextLines(tree, visibleNode, style)) {
    addParagraph(text, { fontSize, isBold: colorRole === "alert", colorRole }, maxContentWidth);
  }

  contentWidth = 4 * Math.ceil(contentWidth / 4);
  const frameHeight = y + padding;
  const width = contentWidth + 2 * padding;
  const height = frameHeight + (hiddenCount ? 2 * STACK_OFFSET : 0);
  return { width, height, frameHeight, contentWidth, textLines, chart, hasBar, graphicTop, metrics };
}

/** Return the size and text lines of the label on the edge into `node`, in a Style. */
function getEdgeLabelBox(tree, node, { isCompact }) {
  return getCachedBox(tree, `edge ${node} ${isCompact}`, () => {
    const { fontSize, maxLabelWidth, labelPadding } = isCompact ? COMPACT_METRICS : REGULAR_METRICS;
    const style = { fontSize, isBold: true, anchor: 0.5 };
    const lines = wrapText(tree.payload, tree.getLabel("edge", node), style, maxLabelWidth);
    const textWidth = Math.max(...lines.map((line) => measureTextWidth(tree.payload, line, style)));
    const width = 2 * (Math.ceil(textWidth / 2) + labelPadding);
    return { width, height: EDGE_LABEL_LINE_HEIGHT * lines.length + 5, lines, style };
  });
}
