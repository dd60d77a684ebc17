// Node histograms. treeviz/render/html/charts.py computes their shapes; this file adds the marker for a sample.

const CAPTION_LINE_HEIGHT = 11;
// The child position of a bar whose samples go to more than one child.
const SEVERAL_CHILDREN = -1;

/** Return the index of the bar of `chart` that holds the category `code`, or -1 if there is none. */
function findCategoryBar({ categoryCodes, childPositions }, code, childPosition) {
  if (code >= 0 && categoryCodes.includes(code)) return categoryCodes.indexOf(code);
  // A negative code marks a bar that groups several categories.
  return categoryCodes.findIndex((barCode, barIndex) => {
    return barCode < 0 && [childPosition, SEVERAL_CHILDREN].includes(childPositions[barIndex]);
  });
}

/**
 * Return the position of the encoded `value` on `chart`, as a bar index plus a fraction; null if no bar holds it.
 *
 * The position is always on the side of the split that belongs to `childPosition`.
 */
function computeMarkerPosition(chart, value, childPosition) {
  const { binSpec, childPositions, categoryCodes, missingBarIndex } = chart;
  const hasMissingBar = missingBarIndex !== null;
  if (Number.isNaN(value)) return hasMissingBar ? missingBarIndex + 0.5 : null;

  const barIndex = categoryCodes.length ? findCategoryBar(chart, value, childPosition) : 0;
  if (barIndex < 0) return null;
  let position = barIndex + 0.5;
  if (binSpec) {
    const minPosition = childPositions.indexOf(childPosition) + 0.15;
    const maxPosition = childPositions.lastIndexOf(childPosition) + 0.85;
    position = clamp((value - binSpec.start) / binSpec.binWidth, minPosition, maxPosition);
  }
  const isAfterMissingBar = hasMissingBar && (missingBarIndex === 0 || (!binSpec && missingBarIndex < position));
  return isAfterMissingBar ? position + 1 : position;
}

/** Return SVG path data for rectangles. `coordinates` has the x, y, width and height of each in turn. */
function formatRectanglePath(coordinates) {
  let pathData = "";
  for (let index = 0; index < coordinates.length; index += 4) {
    const [x, y, width, height] = coordinates.slice(index, index + 4);
    pathData += `M${x} ${y}h${width}v${height}h${-width}z`;
  }
  return pathData;
}

/** Draw the labels of `chart`. A marked bar gets a bold caption if it has one, and otherwise a triangle. */
function drawChartLabels(chart, markerPosition, theme) {
  let markedBar = null;
  let markerX = null;
  if (markerPosition !== null) {
    const barIndex = Math.floor(markerPosition);
    const [left, right] = chart.barEdges.slice(barIndex, barIndex + 2);
    if (chart.hasBarLabel[barIndex]) markedBar = { left, right };
    else markerX = left + (markerPosition - barIndex) * (right - left);
  }

  const elements = [];
  for (const [x, y, text, anchor] of chart.labels) {
    const isCaption = anchor === 0.5 && y >= chart.height - 2 - CAPTION_LINE_HEIGHT;
    const overlapsMarker = isCaption && markerX !== null && Math.abs(x - markerX) < 6 + 3 * text.length;
    if (overlapsMarker) continue;
    const isBold = isCaption && markedBar !== null && x > markedBar.left && x < markedBar.right;
    elements.push(drawText(x, y, text, isBold ? theme.foreground : theme.muted, { fontSize: 10, isBold, anchor }));
  }
  if (markerX !== null) {
    elements.push(drawText(markerX, chart.height - 4, "▲", theme.foreground, { fontSize: 10, anchor: 0.5 }));
  }
  return elements;
}

/** Draw the chart of a visible node, centered in its box. */
function drawChart({ box, markerPosition }, theme) {
  const { chart, contentWidth, graphicTop } = box;
  const paths = chart.rectangleBatches.map(([colorIndex, coordinates]) => {
    return createSvg("path", { d: formatRectanglePath(coordinates), fill: theme.chartPalette[colorIndex] });
  });
  const transform = `translate(${box.metrics.padding + (contentWidth - chart.width) / 2} ${graphicTop + 1})`;
  return createSvg("g", { transform }, paths, drawChartLabels(chart, markerPosition, theme));
}
