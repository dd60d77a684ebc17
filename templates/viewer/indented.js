// The indented layout: one row per node. Mirrors treeviz/scene/indented, with rows that are large enough to press.

const TABLE_PADDING = 4;
const TABLE_FONT_SIZE = 12;
const TABLE_LINE_HEIGHT = 15;
const TABLE_HEADER_HEIGHT = 24;
const COLUMN_SPACING = 10;
const TOGGLE_WIDTH = 20;
const MAX_CELL_WIDTH = 150;
const MIN_LABEL_WIDTH = 110;
const PREFERRED_LABEL_WIDTH = 210;
const MAX_TABLE_WIDTH = 1100;
// The least and the greatest width of the bars of a column, by its name.
const BAR_WIDTHS = { value: [36, 230], rows: [0, 70] };
// A narrow table omits columns in this order. The selected node's details have them all.
const OPTIONAL_COLUMNS = ["gain", "counts", "id", "impurity", "given", "test"];
const CELL_STYLE = { fontSize: TABLE_FONT_SIZE, isBold: true };

/** Return the text of `column` for a visible node. */
function getCellText(tree, column, { node, isDrawnAsLeaf }) {
  if (column.name === "id") return `#${tree.nodeId[node]}`;
  if ((column.isForLeaves && !isDrawnAsLeaf) || (column.name === "gain" && isDrawnAsLeaf)) return "";
  return tree.getLabel(column.labelName, node);
}

/** Return the condition of a visible node, with what it hides. */
function formatRowLabel(tree, { node, hiddenCount, isOnPath }) {
  const condition = node ? tree.getLabel("edgePrefix", node) + tree.getLabel("edge", node) : tree.payload.rootLabel;
  return condition + (hiddenCount ? ` (+${formatInteger(hiddenCount)})` : "") + (isOnPath ? " ◀" : "");
}

/** Return the columns that fit `maxWidth`, with their positions, and the space that is left for labels. */
function placeTableColumns(tree, visibleNodes, maxWidth) {
  const { payload } = tree;
  const measure = (text) => measureTextWidth(payload, text, CELL_STYLE);
  const getMax = (getValue) => visibleNodes.reduce((max, visibleNode) => Math.max(max, getValue(visibleNode)), 0);
  let columns = payload.tableColumns.map((column) => {
    const headingWidth = column.name === "value" ? 0 : measure(column.heading);
    const cellWidth = getMax((visibleNode) => measure(getCellText(tree, column, visibleNode)));
    const textWidth = Math.ceil(Math.min(Math.max(cellWidth, headingWidth), MAX_CELL_WIDTH, maxWidth / 4));
    const [barWidth, maxBarWidth] = (column.hasBars && BAR_WIDTHS[column.name]) || [0, 0];
    return { ...column, textWidth, barWidth, maxBarWidth };
  });

  const maxDepth = getMax(({ depth }) => depth);
  const indent = clamp(Math.floor(maxWidth / 5 / maxDepth), 6, 16);
  const naturalWidth = getMax((visibleNode) => indent * visibleNode.depth + measure(formatRowLabel(tree, visibleNode)));
  const getWidth = ({ textWidth, barWidth }) => COLUMN_SPACING + textWidth + (barWidth && barWidth + 6);
  const getAvailableWidth = () => maxWidth - 2 * TABLE_PADDING - TOGGLE_WIDTH - sum(columns.map(getWidth));
  for (const name of OPTIONAL_COLUMNS) {
    const isTooNarrow = getAvailableWidth() < Math.min(naturalWidth, PREFERRED_LABEL_WIDTH);
    if (isTooNarrow) columns = columns.filter((column) => column.name !== name);
  }
  const labelWidth = Math.ceil(Math.max(Math.min(naturalWidth, getAvailableWidth()), 60));
  const maxGrowth = sum(columns.map(({ barWidth, maxBarWidth }) => maxBarWidth - barWidth));
  const growth = clamp((getAvailableWidth() - labelWidth - 6) / (maxGrowth || 1), 0, 1);

  const labelRight = TABLE_PADDING + TOGGLE_WIDTH + labelWidth;
  let x = labelRight;
  for (const column of columns) {
    column.barWidth = Math.floor(column.barWidth + growth * (column.maxBarWidth - column.barWidth));
    if (column.barWidth < 16) column.barWidth = 0;
    column.x = x + COLUMN_SPACING;
    column.barX = column.x + column.textWidth + 6;
    x += getWidth(column);
  }
  const maxIndent = Math.max(labelWidth - MIN_LABEL_WIDTH, Math.min(labelWidth / 2, 3 * indent));
  return { columns, indent, maxIndent, labelRight, width: x + TABLE_PADDING };
}

/** Set the box and coordinates of `visibleNodes` as rows of `rowHeight`. Return the size and geometry of the table. */
function layOutTable(tree, visibleNodes, maxWidth, rowHeight) {
  const { payload } = tree;
  const table = placeTableColumns(tree, visibleNodes, Math.min(maxWidth, MAX_TABLE_WIDTH));
  let y = TABLE_HEADER_HEIGHT;
  for (const visibleNode of sortInPreorder(visibleNodes)) {
    const labelX = TABLE_PADDING + TOGGLE_WIDTH + Math.min(table.indent * visibleNode.depth, table.maxIndent);
    const labelLines = wrapText(payload, formatRowLabel(tree, visibleNode), CELL_STYLE, table.labelRight - labelX);
    const cellLines = table.columns.map((column) => {
      return wrapText(payload, getCellText(tree, column, visibleNode), CELL_STYLE, column.textWidth);
    });
    const lineCount = Math.max(labelLines.length, ...cellLines.map((lines) => lines.length));
    const height = Math.max(rowHeight, TABLE_LINE_HEIGHT * lineCount + 5);
    Object.assign(visibleNode, { x: 0, y, box: { width: table.width, height, labelX, labelLines, cellLines, table } });
    y += height;
  }
  return { width: table.width, height: y, table };
}

/** Draw the column headings of `table`. */
function drawTableHeader(payload, table, theme) {
  const baseline = TABLE_HEADER_HEIGHT - 8;
  const headings = table.columns.map(({ name, heading, x, textWidth }, index) => {
    if (!["value", "prediction", "counts"].includes(name)) {
      return drawText(x + textWidth, baseline, heading, theme.muted, { anchor: 1 });
    }
    const maxWidth = (table.columns[index + 1]?.x ?? table.width + COLUMN_SPACING) - COLUMN_SPACING - x;
    const [firstLine, ...otherLines] = wrapText(payload, heading, BODY_TEXT_STYLE, maxWidth);
    if (!otherLines.length) return drawText(x, baseline, firstLine, theme.muted);
    const [secondLine, omittedLine] = wrapText(payload, otherLines.join(" "), { fontSize: 11 }, maxWidth);
    return [firstLine, omittedLine ? `${secondLine}…` : secondLine].map((line, lineIndex) => {
      return drawText(x, 9 + 11 * lineIndex, line, theme.muted, { fontSize: 11 });
    });
  });
  return [
    createSvg("rect", { width: table.width, height: TABLE_HEADER_HEIGHT, fill: theme.background }),
    createSvg("rect", { y: TABLE_HEADER_HEIGHT - 1, width: table.width, height: 1, fill: theme.border }),
    drawText(TABLE_PADDING + TOGGLE_WIDTH, baseline, payload.conditionHeading, theme.muted),
    headings.flat(),
  ].flat();
}

/** Draw the bar of `column` for a visible node, with its interval and the line at the overall value. */
function drawCellBar(tree, column, { node, box, isDrawnAsLeaf }, rootNode, theme) {
  const toX = (fraction) => column.barX + Math.round(clamp(fraction, 0, 1) * column.barWidth);
  const middle = Math.floor(box.height / 2);
  function drawSegment(start, end, fill) {
    const [x, right] = [toX(start), toX(end)].sort((first, second) => first - second);
    const opacity = isDrawnAsLeaf ? null : 0.42;
    return start !== end && createSvg("rect", { x, y: middle - 5, width: right - x || 1, height: 10, fill, opacity });
  }

  if (column.name === "rows") return drawSegment(0, tree.sampleCount[node] / tree.sampleCount[rootNode], theme.muted);
  if (column.isStacked) {
    const segments = getClassSegments(tree, node);
    return segments.map(({ colorIndex, start, end }) => drawSegment(start, end, theme.nodeColors[colorIndex]));
  }
  // A very large tree has no bar labels.
  const fallbackEnd = tree.quantizedValue[node] / tree.payload.maxQuantizedValue;
  const [end, low, high] = (tree.getLabel("bar", node) || String(fallbackEnd)).split(" ").map(Number);
  const color = theme.nodeColors[tree.payload.positiveCode ?? tree.colorIndex[node]];
  const whiskerPath = `M${toX(low)} ${middle - 3}v6m0-3H${toX(high)}m0-3v6`;
  const referencePath = `M${toX(column.reference) + 0.5} 0v${box.height}`;
  return [
    drawSegment(column.origin, end, color),
    isDrawnAsLeaf &&
      Number.isFinite(low) &&
      createSvg("path", { d: whiskerPath, stroke: theme.foreground, fill: "none" }),
    column.reference !== null &&
      createSvg("path", { d: referencePath, stroke: theme.muted, "stroke-dasharray": "3 2" }),
  ];
}

/** Draw the row of `visibleNode`, with its top left corner at the origin. */
function drawTableRow({ tree, rootNode }, visibleNode, theme) {
  const { node, box, isLeaf, isDrawnAsLeaf, isOnPath } = visibleNode;
  const color = isDrawnAsLeaf || isOnPath ? theme.foreground : theme.muted;
  function drawLines(lines, x, fill, style) {
    const firstBaseline = Math.floor((box.height - TABLE_LINE_HEIGHT * (lines.length - 1)) / 2) + 4;
    return lines.map(
      (line, index) => line && drawText(x, firstBaseline + TABLE_LINE_HEIGHT * index, line, fill, style),
    );
  }

  let fill = isOnPath ? theme.panelFill : theme.background;
  if (isDrawnAsLeaf) fill = theme.leafFills[tree.fillIndex[node]];
  const stroke = isOnPath && isDrawnAsLeaf ? theme.foreground : "none";
  const elements = [
    drawFrame({ width: box.width, height: box.height, radius: 3, fill, stroke }),
    ...drawLines(box.labelLines, box.labelX, color, { isBold: isDrawnAsLeaf }),
  ];
  box.table.columns.forEach((column, index) => {
    const { name, x, textWidth, barWidth } = column;
    const anchor = name === "prediction" || name === "counts" ? 0 : 1;
    let cellColor = ["id", "impurity", "gain"].includes(name) ? theme.muted : color;
    if (name === "prediction" && isDrawnAsLeaf) cellColor = theme.leafTextColors[tree.colorIndex[node]];
    if (name === "test" && isLeaf && tree.getLabel("holdoutWarning", node)) cellColor = theme.alert;
    const isBold = isDrawnAsLeaf && (name === "value" || name === "prediction");
    elements.push(...drawLines(box.cellLines[index], x + anchor * textWidth, cellColor, { anchor, isBold }));
    if (barWidth) elements.push(...[drawCellBar(tree, column, visibleNode, rootNode, theme)].flat());
  });
  return elements;
}

/** Return the center of the expand toggle in the `box` of a row. */
function getRowTogglePoint(box) {
  return [box.labelX - TOGGLE_WIDTH / 2 - 1, Math.floor(box.height / 2)];
}

/** Draw the line from the row of the parent of `visibleNode` to its own. */
function drawTableGuide({ parent, box, y, isOnPath, isLeaf }, theme) {
  const [parentX, parentY] = getRowTogglePoint(parent.box);
  const [x, middle] = getRowTogglePoint(box);
  const end = Math.max(isLeaf ? x + 6 : x - 6, parentX);
  const pathData = `M${parentX + 0.5} ${parent.y + parentY + 6}V${y + middle + 0.5}H${end}`;
  const stroke = isOnPath ? theme.foreground : theme.border;
  return createSvg("path", { d: pathData, fill: "none", stroke, "stroke-width": isOnPath ? 2 : 1 });
}
