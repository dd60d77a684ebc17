// The header, toolbar and breadcrumb above the diagram.

const MAX_BREADCRUMB_ITEMS = 8;
// A longer legend may scroll, so it must be focusable.
const MAX_UNFOCUSABLE_LEGEND_ENTRIES = 8;

/** Create a legend entry: a swatch of `color`, then `label`. */
function createLegendEntry({ label, color }) {
  const swatch = createHtml("span", { class: "treeviz-swatch" });
  swatch.style.background = color;
  return createHtml("span", {}, swatch, label);
}

/** Create the title, subtitle and legend. The title is the document's main heading if `isFullPage`. */
function createHeader(state, isFullPage) {
  const { payload } = state.tree;
  const headingAttributes = isFullPage ? { role: "heading", "aria-level": 1 } : {};
  const title = createHtml("span", { class: "treeviz-title", ...headingAttributes }, payload.title);
  const subtitle = createHtml("span", { class: "treeviz-muted" });
  const isLegendFocusable = payload.legendLabels.length > MAX_UNFOCUSABLE_LEGEND_ENTRIES;
  const legend = createHtml("div", { class: "treeviz-flex-row treeviz-legend", tabindex: isLegendFocusable && 0 });

  function updateHeader() {
    subtitle.textContent = state.subtitle;
    setChildren(legend, getLegendEntries(payload, state.theme).map(createLegendEntry));
  }

  state.addChangeListener(() => `${state.isDark} ${state.pruningStep}`, updateHeader);
  return createHtml("div", { class: "treeviz-flex-row" }, title, subtitle, legend);
}

/** Create the depth slider. It reports in `statusElement` when a depth has too many nodes. */
function createDepthSlider(state, statusElement) {
  const slider = createHtml("input", {
    type: "range",
    min: 0,
    max: state.tree.payload.maxDepth,
    "aria-label": "Depth",
  });
  const depthOutput = createHtml("output", { "aria-hidden": true });
  slider.addEventListener("input", () => state.expandToDepth(Number(slider.value)));
  state.addListener(({ isDepthLimited }) => {
    const firstCollapsedNode = state.visibleNodes.find(({ hiddenCount }) => hiddenCount);
    const { depth } = firstCollapsedNode ?? state.visibleNodes.at(-1);
    depthOutput.textContent = depth;
    if (isDepthLimited || document.activeElement !== slider) slider.value = depth;
    const limitMessage = "More levels would be too many nodes to draw at once. Focus on a branch to go deeper.";
    setChildren(statusElement, isDepthLimited && limitMessage);
  });
  return createHtml("label", {}, "Depth ", slider, " ", depthOutput);
}

/** Create the Link `button`, and the `row` that shows the link and keeps it current. */
function createLinkControls(state, camera) {
  const input = createHtml("input", { readonly: "", size: 24, "aria-label": "A link to this view" });
  const caption = createHtml("span", { role: "status" });
  const closeButton = createButton("×", () => (row.hidden = true), { "aria-label": "Hide the link" });
  const row = createHtml("p", { class: "treeviz-flex-row", hidden: "" }, input, caption, closeButton);
  const explanation = "It holds the view, and any row that you typed.";

  camera.onPaint = () => {
    const url = row.hidden ? input.value : buildLinkUrl(state, camera);
    if (url === input.value) return;
    input.value = url;
    caption.textContent = `Copy this link. ${explanation}`;
  };

  async function showLink() {
    await state.lastUpdate;
    row.hidden = false;
    camera.onPaint();
    input.select();
    try {
      await navigator.clipboard.writeText(input.value);
      caption.textContent = `Copied. ${explanation}`;
    } catch {
      // The clipboard is unavailable or denied. The link is selected, so that the user can copy it.
    }
  }

  return { button: createButton("Link", showLink), row };
}

/** Create the pair of buttons that select the layout. */
function createLayoutButtons(state) {
  const buttons = [
    createButton("Cards", () => state.chooseLayout("cards")),
    createButton("Indented", () => state.chooseLayout("indented")),
  ];
  state.addListener(() => {
    buttons.forEach((button, index) => button.setAttribute("aria-pressed", index === Number(state.style.isIndented)));
  });
  return createHtml("span", { class: "treeviz-button-group", role: "group", "aria-label": "Layout" }, buttons);
}

/** Create the buttons that zoom `camera`. The indented layout hides them. */
function createZoomButtons(state, camera) {
  const hint = "Drag to pan. Pinch, or scroll with Ctrl, to zoom.";
  const group = createHtml(
    "span",
    { class: "treeviz-button-group", role: "group", "aria-label": "Zoom", title: hint },
    createButton("−", () => camera.zoomBy(ZOOM_OUT_FACTOR), { "aria-label": "Zoom out" }),
    createButton("+", () => camera.zoomBy(ZOOM_IN_FACTOR), { "aria-label": "Zoom in" }),
    createButton("Fit", () => camera.fitTree()),
  );
  state.addListener(() => (group.hidden = state.style.isIndented));
  return group;
}

/** Create the button that switches between the light and dark themes. */
function createThemeButton(state) {
  const button = createButton("Dark", () => {
    state.update(() => {
      state.isDark = !state.isDark;
      state.isThemeChosen = true;
      return { keepsCamera: true };
    });
  });
  state.addListener(() => button.setAttribute("aria-pressed", state.isDark));
  return button;
}

/** Create the button that saves the view as `formatName`. In a narrow explorer, it shows only that name. */
function createSaveButton(formatName, onClick) {
  const label = [createHtml("span", { class: "treeviz-wide-only" }, "Save "), formatName];
  return createButton(label, onClick, { "aria-label": `Save ${formatName}` });
}

/** Create the row of controls, the status line and the search results. `treePicker` may be null. */
function createToolbar(state, diagram, camera, treePicker) {
  const statusElement = createHtml("p", { role: "status" });
  const search = createSearch(state);
  const link = createLinkControls(state, camera);
  const drawCurrentView = () => drawStandaloneSvg(state, diagram.size, state.theme);

  async function handleSavePng() {
    const isSaved = await savePng(drawCurrentView());
    if (!isSaved) setChildren(statusElement, "This view is too large for a PNG. Fold some of it, or save it as SVG.");
  }

  const controls = [
    treePicker,
    search.input,
    createLayoutButtons(state),
    createDepthSlider(state, statusElement),
    createZoomButtons(state, camera),
    createSaveButton("SVG", () => saveSvg(drawCurrentView())),
    createSaveButton("PNG", handleSavePng),
    link.button,
    createThemeButton(state),
  ];
  const controlRow = createHtml("div", { class: "treeviz-flex-row treeviz-toolbar" }, controls);
  return [controlRow, statusElement, link.row, search.resultList];
}

/** Create the breadcrumb from the tree's root to the displayed root. It is hidden if they are the same. */
function createBreadcrumb(state) {
  const { tree } = state;
  const attributes = { class: "treeviz-flex-row treeviz-breadcrumb", role: "group", "aria-label": "Breadcrumb" };
  const breadcrumb = createHtml("div", attributes);

  function createItem(node) {
    const label = node === 0 ? "All rows" : tree.getLabel("edgePrefix", node) + tree.getLabel("edge", node);
    if (node === state.rootNode) return createHtml("b", { "aria-current": "location" }, label);
    return createLinkButton(label, () => state.setRootNode(node));
  }

  async function updateBreadcrumb() {
    breadcrumb.hidden = state.rootNode === 0;
    const path = await tree.loadPathTo(state.rootNode);
    const items = path.map(createItem);
    if (items.length > MAX_BREADCRUMB_ITEMS) items.splice(1, items.length - MAX_BREADCRUMB_ITEMS, "…");
    const separatedItems = items.slice(1).map((item) => [createHtml("span", { "aria-hidden": true }, "›"), item]);
    setChildren(breadcrumb, items[0], separatedItems);
  }

  state.addChangeListener(() => state.rootNode, updateBreadcrumb);
  return breadcrumb;
}
