// The visible nodes as a standalone image, for saving.

const IMAGE_MARGIN = 24;
const MIN_IMAGE_CONTENT_WIDTH = 420;
const LEGEND_LINE_HEIGHT = 19;
// Browsers limit the size of a canvas.
const MAX_CANVAS_SIDE = 16000;
const MAX_CANVAS_PIXELS = 1e8;
const MAX_PNG_SCALE = 2;
const OBJECT_URL_LIFETIME_MS = 60000;

/** Return the `{label, color}` of each legend entry of `payload` in `theme`. */
function getLegendEntries(payload, theme) {
  return payload.legendLabels.map((label, index) => ({ label, color: theme.legendColors[index] }));
}

/** Return the subtitle of `state`, and the rule of its displayed root if that is not the tree's. */
function describeSubtree({ tree, subtitle, rootNode }) {
  return rootNode > 0 ? [subtitle, `Where ${tree.getRuleClauses(rootNode).join(" AND ")}`] : [subtitle];
}

/** Draw `visibleNodes` with their edges and the outline of the selected one. `table` is set in the indented layout. */
function drawStaticLayers(state, visibleNodes, table, theme) {
  const nodes = visibleNodes.map((visibleNode) => {
    const bounds = getOutlineBounds(visibleNode.box, Boolean(table), 3);
    const outline = { ...bounds, "data-selected": "", fill: "none", stroke: theme.accent, "stroke-width": 3 };
    const shapes = [
      drawNode(state, visibleNode, theme),
      visibleNode.node === state.selectedNode && createSvg("rect", outline),
    ];
    return placeNodeElement(state.tree, visibleNode, createSvg("g", {}, shapes));
  });
  const edges = drawEdgeLayer(state, visibleNodes, theme);
  return table ? [...nodes, ...edges, ...drawTableHeader(state.tree.payload, table, theme)] : [...edges, ...nodes];
}

/** Draw the visible nodes with a title, legend and footnotes, as an SVG element. `treeSize` is the layout's size. */
function drawStandaloneSvg(state, treeSize, theme) {
  const { tree } = state;
  const { payload } = tree;
  const contentWidth = Math.max(treeSize.width, MIN_IMAGE_CONTENT_WIDTH);
  const annotations = [];
  let y = 0;

  function addParagraph(text, color, style) {
    if (!text) return;
    for (const line of wrapText(payload, text, style, contentWidth)) {
      y += style.fontSize + 7;
      annotations.push(drawText(0, y, line, color, style));
    }
  }

  function addLegend() {
    let x = 0;
    y += LEGEND_LINE_HEIGHT;
    for (const { label, color } of getLegendEntries(payload, theme)) {
      const entryWidth = 16 + measureTextWidth(payload, label, BODY_TEXT_STYLE);
      if (x > 0 && x + entryWidth > contentWidth) {
        x = 0;
        y += LEGEND_LINE_HEIGHT;
      }
      const swatch = createSvg("rect", { x, y: y - 10, width: 11, height: 11, rx: 2, fill: color });
      annotations.push(swatch, drawText(x + 16, y, label, theme.foreground));
      x += entryWidth + 16;
    }
  }

  addParagraph(payload.title, theme.foreground, { fontSize: 20, isBold: true });
  for (const text of describeSubtree(state)) addParagraph(text, theme.muted, BODY_TEXT_STYLE);
  addLegend();

  const layers = drawStaticLayers(state, sortInPreorder(state.visibleNodes), treeSize.table, theme);
  const treeTransform = `translate(${Math.floor((contentWidth - treeSize.width) / 2)} ${y + 20})`;
  const treeGroup = createSvg("g", { transform: treeTransform }, layers);
  y += 28 + treeSize.height;
  const footnotes = [
    state.visibleNodes.some(({ node }) => node === state.selectedNode) && "The blue outline marks the selected node.",
    ...(treeSize.table ? payload.tableFootnotes : []),
    ...state.footnotes,
  ];
  for (const footnote of footnotes) addParagraph(footnote, theme.muted, { fontSize: 11, isBold: false });

  const width = contentWidth + 2 * IMAGE_MARGIN;
  const height = y + 2 * IMAGE_MARGIN;
  const accessibility = { role: "img", "aria-label": `${payload.title}: ${payload.subtitle}` };
  return createSvg(
    "svg",
    { width, height, viewBox: `0 0 ${width} ${height}`, ...accessibility, ...getFontAttributes(payload) },
    payload.fontFaceRules && createSvg("style", {}, payload.fontFaceRules),
    createSvg("rect", { width, height, fill: theme.background }),
    createSvg("g", { transform: `translate(${IMAGE_MARGIN} ${IMAGE_MARGIN - 7})` }, annotations, treeGroup),
  );
}

/** Make the browser download `blob` as `fileName`. */
function downloadBlob(blob, fileName) {
  const url = URL.createObjectURL(blob);
  createHtml("a", { href: url, download: fileName }).click();
  setTimeout(() => URL.revokeObjectURL(url), OBJECT_URL_LIFETIME_MS);
}

/** Return the XML source of `svgElement`. */
function serializeSvg(svgElement) {
  return new XMLSerializer().serializeToString(svgElement);
}

/** Download `svgElement` as tree.svg. */
function saveSvg(svgElement) {
  downloadBlob(new Blob([serializeSvg(svgElement)], { type: "image/svg+xml" }), "tree.svg");
}

/** Download `svgElement` as tree.png. Return false if it is too large for a canvas at scale 1. */
async function savePng(svgElement) {
  const width = Number(svgElement.getAttribute("width"));
  const height = Number(svgElement.getAttribute("height"));
  const sideScale = MAX_CANVAS_SIDE / Math.max(width, height);
  const areaScale = Math.sqrt(MAX_CANVAS_PIXELS / (width * height));
  const scale = Math.min(MAX_PNG_SCALE, sideScale, areaScale);
  if (scale < 1) return false;

  const image = createHtml("img", { src: `data:image/svg+xml,${encodeURIComponent(serializeSvg(svgElement))}` });
  await image.decode();
  const canvas = createHtml("canvas", { width: Math.floor(width * scale), height: Math.floor(height * scale) });
  canvas.getContext("2d").drawImage(image, 0, 0, canvas.width, canvas.height);
  canvas.toBlob((blob) => downloadBlob(blob, "tree.png"));
  return true;
}
