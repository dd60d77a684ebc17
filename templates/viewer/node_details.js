// The panel for the selected node: its rule, statistics, branches and candidate splits.

/** Create a bulleted list of `texts` under `heading`, or nothing if `texts` is empty. */
function createListSection(heading, texts) {
  if (!texts.length) return null;
  const listItems = texts.map((text) => createHtml("li", {}, text));
  return [createMutedParagraph(heading), createHtml("ul", {}, listItems)];
}

/** Create the table of candidate splits at `node`, or the reason why it has none. */
function createCandidateSplitSection(tree, node) {
  const candidateSplits = tree.payload.candidateSplits[node] ?? [];
  if (!candidateSplits.length) {
    const { hasSampleCounts, missingCandidatesReason } = tree.payload;
    const reason = hasSampleCounts && tree.sampleCount[node] < 5 ? "it has under 5 rows" : missingCandidatesReason;
    return createMutedParagraph(`No competing splits: ${reason}.`);
  }
  const rows = candidateSplits.map(([featureName, condition, gain, isChosen]) => {
    return { cells: [featureName, condition, gain], isHighlighted: isChosen };
  });
  return [createMutedParagraph("Competing splits"), createTable(["Column", "Best split", "Gain"], rows)];
}

/** Return the statistics of `node` as lines of text, regardless of the `fields` option. */
function formatNodeStatistics(tree, node, isLeaf) {
  const getLabel = (labelName) => tree.getLabel(labelName, node);
  const lines = [
    joinWithDots(getLabel("sampleCount"), getLabel("sampleFraction")),
    getLabel("distribution"),
    getLabel("classCounts"),
    getLabel("referenceStatistics"),
    getLabel("testStatistics"),
    joinWithDots(getLabel("impurity"), !isLeaf && getLabel("gain")),
  ];
  return lines.filter(Boolean);
}

/** Create the chart of `node` in `theme`, or nothing if it has none. */
function createChartSection(tree, node, isLeaf, theme) {
  const chart = (isLeaf ? tree.payload.leafCharts : tree.payload.splitCharts)[node];
  if (!chart) return null;
  const box = { chart, contentWidth: chart.width, graphicTop: 2, metrics: { padding: 0 } };
  const [width, height] = [chart.width, chart.height + 4];
  const attributes = {
    width,
    height,
    viewBox: `0 0 ${width} ${height}`,
    role: "img",
    "aria-label": "The node's histogram",
  };
  return createSvg(
    "svg",
    { ...attributes, ...getFontAttributes(tree.payload) },
    drawChart({ box, markerPosition: null }, theme),
  );
}

/** Create the panel of the selected node. It is hidden if none is selected. */
function createNodeDetailsPanel(state) {
  const { tree } = state;
  const content = createHtml("div", { "aria-live": "polite" });
  const focusButton = createButton("Focus here", () => state.setRootNode(state.selectedNode));
  const toggleButton = createButton("", () =>
    state.revealNode(state.selectedNode).then(() => state.toggleNode(state.selectedNode)),
  );
  const title = createHtml("b", {});
  const closeButton = createButton("×", () => state.selectNode(null), { "aria-label": "Close the details" });
  const header = createHtml("div", { class: "treeviz-flex-row" }, title, focusButton, toggleButton, closeButton);
  const attributes = { class: "treeviz-details", role: "region", "aria-label": "Selected node", tabindex: 0 };
  const panel = createHtml("div", attributes, header, content);

  function updateButtons() {
    const node = state.selectedNode;
    panel.hidden = node === null;
    focusButton.hidden = toggleButton.hidden = node === null || state.isLeaf(node);
    toggleButton.textContent = state.isExpanded(node) ? "Fold" : "Unfold";
  }

  async function updateContent() {
    const node = state.selectedNode;
    if (node === null) return;
    const isLeaf = state.isLeaf(node);
    const children = isLeaf ? [] : tree.getChildren(node);
    await Promise.all([tree.loadPathTo(node), tree.loadNodes(children)]);
    const holdoutWarning = isLeaf && tree.getLabel("holdoutWarning", node);
    const holdoutNote = isLeaf && tree.getLabel("holdoutNote", node);
    const branches = children.map((child) => `${tree.getConditionLabel(child)} → #${tree.nodeId[child]}`);
    setChildren(title, state.getNodeTitle(node));
    panel.scrollTop = 0;
    setChildren(
      content,
      holdoutWarning && createHtml("p", { class: "treeviz-alert" }, holdoutWarning),
      holdoutNote && createHtml("p", {}, holdoutNote),
      createListSection("Rows get here if", tree.getRuleClauses(node)),
      createListSection("Figures", formatNodeStatistics(tree, node, isLeaf)),
      createChartSection(tree, node, isLeaf, state.theme),
      createListSection("Branches", branches),
      isLeaf ? createMutedParagraph("No competing splits: this is a leaf.") : createCandidateSplitSection(tree, node),
    );
  }

  state.addListener(updateButtons);
  state.addChangeListener(
    () => `${state.selectedNode} ${state.isLeaf(state.selectedNode)} ${state.isDark}`,
    updateContent,
  );
  return panel;
}
