// The entry point, which replaces the static image of a figure with the explorer.

const MIN_DIAGRAM_HEIGHT = 320;
const MAX_DIAGRAM_HEIGHT = 720;
// In a narrower explorer, the panels are above and below the picture. explorer.css has the same number.
const MIN_WIDTH_FOR_SIDEBAR = 900;

/** Copy the reader's choices from `previousState` to `state`, which is for another tree of the same ensemble. */
function inheritState(state, { isDark, isThemeChosen, chosenLayout, formValues }) {
  Object.assign(state, { isDark, isThemeChosen, chosenLayout, formValues });
}

/** Create the footnotes, which follow `state`. */
function createFootnotes(state) {
  const element = createHtml("div", { class: "treeviz-footnotes" });
  const getFootnotes = () => [...(state.style.isIndented ? state.tree.payload.tableFootnotes : []), ...state.footnotes];
  state.addChangeListener(
    () => getFootnotes().join(),
    () => setChildren(element, getFootnotes().map(createMutedParagraph)),
  );
  return element;
}

/** Create the explorer's element from its components. `treePicker` may be null. */
function createExplorerElement(state, diagram, camera, treePicker, isFullPage) {
  camera.sheet = createNodeDetailsPanel(state);
  const element = createHtml(
    "div",
    { class: "treeviz-explorer" },
    createHeader(state, isFullPage),
    createToolbar(state, diagram, camera, treePicker),
    createBreadcrumb(state),
    createHtml(
      "div",
      { class: "treeviz-body" },
      diagram.stage,
      createHtml("div", { class: "treeviz-sidebar" }, camera.sheet, createSampleFormPanel(state, diagram)),
    ),
    createIciclePlot(state, diagram),
    createPruningSlider(state),
    createFootnotes(state),
    new LeafTable(state, isFullPage).element,
  );
  const diagramHeight = clamp(state.tree.payload.staticImageHeight, MIN_DIAGRAM_HEIGHT, MAX_DIAGRAM_HEIGHT);
  element.style.setProperty("--diagram-height", `${diagramHeight}px`);
  return element;
}

/** Fit the view of `state` again whenever the width of the frame of `diagram` changes. */
function addResizeListener(state, diagram) {
  let previousWidth = diagram.stage.offsetWidth;
  new ResizeObserver(() => {
    if (diagram.stage.offsetWidth === previousWidth || !diagram.stage.offsetWidth) return;
    previousWidth = diagram.stage.offsetWidth;
    state.update(async () => {
      await state.fitView({ keepsNodes: !state.isAutoFitted });
      return { resetsCamera: true, isAutomatic: true };
    });
  }).observe(diagram.stage);
}

/** Make the links from a report's segments select their leaves in the explorer in `figure`, until `signal` aborts. */
function addSegmentLinkListener(state, figure, signal) {
  function handleClick(event) {
    const link = event.target.closest("a[data-treeviz-node]");
    if (!link?.closest(".report")?.contains(figure)) return;
    event.preventDefault();
    state.update(() => state.applyPruningStep(0));
    state.revealNode(Number(link.dataset.treevizNode));
  }
  addEventListener("click", handleClick, { signal });
}

/**
 * Show the explorer for `tree` in `figure`, replacing the static image or the explorer of another tree.
 * @param {function(number)} onSelectTree Called with the index that is selected in the tree picker.
 * @param {AbortSignal} signal Removes the explorer's listeners from the window.
 */
async function mountExplorer(figure, tree, onSelectTree, signal) {
  registerRtlLabels(tree.payload);
  const isFullPage = Boolean(figure.parentElement?.matches(".treeviz-page"));
  const ownsPage = isFullPage || Boolean(figure.closest("body > .report"));
  const state = new ExplorerState(tree);
  initializeTheme(figure, state, ownsPage, signal);
  const previousState = figure.explorerState;
  if (previousState) inheritState(state, previousState);
  figure.explorerState = state;

  const diagram = new TreeDiagram(state);
  const camera = new Camera(state, diagram);
  state.fitView = (options) => fitViewToViewport(state, camera.viewport, options);
  // The components read the layout, so this listener must be added before theirs.
  state.addListener((event) => camera.redrawDiagram(event));
  const treePicker = createTreePicker(figure, state, onSelectTree);
  const element = createExplorerElement(state, diagram, camera, treePicker, isFullPage);
  state.addListener((event) => camera.settleView(event));
  addGestureListeners(diagram.element, camera);
  addKeyboardListener(state, diagram, camera);
  addEscapeListener(state, figure, signal);
  addSegmentLinkListener(state, figure, signal);
  if (ownsPage) addHistoryListener(state, camera, signal);

  function handleHashChange() {
    const linkData = readLinkData(tree.payload);
    if (linkData || (ownsPage && !location.hash)) restoreView(state, linkData);
  }
  addEventListener("hashchange", handleHashChange, { signal });

  const previousElement = figure.querySelector(".treeviz-static, .treeviz-explorer");
  figure.querySelector(":scope > .treeviz-print-view")?.remove();
  previousElement.replaceWith(element, createPrintView(state, signal));
  const linkData = readLinkData(tree.payload);
  const form = element.querySelector(".treeviz-form");
  const isNarrow = element.clientWidth > 0 && element.clientWidth < MIN_WIDTH_FOR_SIDEBAR;
  if (form && isNarrow && !previousState?.formValues) form.open = false;
  await restoreView(state, linkData);
  addResizeListener(state, diagram);
  // The address must name the tree that the reader has picked.
  if (previousState && !linkData) await state.update(() => ({ keepsCamera: true }));
}

/** Show the initial or linked tree in `figure`, and then set its data-ready attribute. */
async function initializeFigure(figure) {
  const initialTree = new TreeStore(figure, JSON.parse(figure.querySelector("script.treeviz-data").textContent));
  let abortController = new AbortController();
  let lastSelection = Promise.resolve();

  async function showTree(tree) {
    abortController.abort();
    abortController = new AbortController();
    const pickerHadFocus = document.activeElement?.matches(".treeviz-picker");
    await mountExplorer(figure, tree, selectTree, abortController.signal);
    if (pickerHadFocus) figure.querySelector(".treeviz-picker").focus();
  }

  // Selections are queued, because decoding a tree is asynchronous.
  function selectTree(treeIndex) {
    lastSelection = lastSelection.then(async () => showTree(await loadEnsembleTree(figure, treeIndex, initialTree)));
    return lastSelection;
  }

  const ensembleTemplate = figure.querySelector(":scope > .treeviz-ensemble-template");
  if (ensembleTemplate) {
    ensembleTemplate.replaceWith(ensembleTemplate.content);
    figure.querySelector(".treeviz-ensemble-summary").open = figure.clientWidth >= MIN_WIDTH_FOR_CARDS;
    // The scripts that hold the other trees follow this one.
    await documentParsed;
    addEventListener("hashchange", () => {
      const treeIndex = getLinkedTreeIndex();
      if (treeIndex !== null) selectTree(treeIndex);
    });
    await selectTree(getLinkedTreeIndex());
  } else {
    await showTree(initialTree);
  }
  figure.setAttribute("data-ready", "");
}

/** Initialize the figure that contains this script. */
function main() {
  const enclosingFigure = document.currentScript?.closest(".treeviz-figure");
  // Some notebooks run a copy of the script outside its figure. It then initializes every figure that needs it.
  const figures = enclosingFigure
    ? [enclosingFigure]
    : document.querySelectorAll(".treeviz-figure:has(> .treeviz-data)");
  for (const figure of figures) {
    if (figure.isStarted || !figure.querySelector(".treeviz-static")) continue;
    figure.isStarted = true;
    initializeFigure(figure);
  }
}

main();
