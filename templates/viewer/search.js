// Search for the splits on a feature, the branches of a category, the leaves of a class, or a node id.

const MAX_LISTED_MATCHES = 6;

/** Normalize `text` for a comparison that ignores case, spaces, underscores and Unicode compatibility forms. */
function normalizeForSearch(text) {
  return text.normalize("NFKC").toLowerCase().replace(/[\s_]/g, "");
}

/** Return the nodes that match `query`, with a match on the node id first. */
async function findMatchingNodes(state, query) {
  const { tree } = state;
  const searchText = normalizeForSearch(query);
  if (!searchText) return [];

  const isMatch = (name) => normalizeForSearch(name).includes(searchText);
  const findMatchingIndices = (names) => [...(names ?? []).keys()].filter((index) => isMatch(names[index]));
  const features = Object.entries(tree.payload.features);
  const featureIndices = new Set(features.filter(([, { name }]) => isMatch(name)).map(([index]) => Number(index)));
  const codesByFeature = new Map(
    features.map(([index, { categories }]) => [Number(index), findMatchingIndices(categories)]),
  );
  const classCodes = new Set(findMatchingIndices(tree.payload.classNames));
  const nodeId = /^#?\d+$/.test(searchText) ? Number(searchText.replace("#", "")) : null;

  await tree.loadAllNodes();
  const matches = [];
  // By node: the matching category codes that its branch admits, for the feature of its parent's split.
  const categoryBranches = new Set();
  const isAdmitted = (node, code) => {
    const featureIndex = tree.feature[node];
    for (let child = node; child > 0; child = tree.parent[child]) {
      const parent = tree.parent[child];
      if (tree.feature[parent] === featureIndex && selectChild(tree, parent, code) !== child) return false;
    }
    return true;
  };
  for (let node = 0; node < tree.nodeCount; node++) {
    if (state.isPruned(node)) continue;
    const isLeaf = state.isLeaf(node);
    for (const code of isLeaf ? [] : codesByFeature.get(tree.feature[node])) {
      if (isAdmitted(node, code)) categoryBranches.add(selectChild(tree, node, code));
    }
    // The color index of a classifier's node is the code of its predicted class.
    const matchesName = isLeaf ? classCodes.has(tree.colorIndex[node]) : featureIndices.has(tree.feature[node]);
    if (tree.nodeId[node] === nodeId) matches.unshift(node);
    else if (matchesName || categoryBranches.has(node)) matches.push(node);
  }
  return matches;
}

/** Create the search `input` and its `resultList`. */
function createSearch(state) {
  const input = createHtml("input", {
    type: "search",
    placeholder: "Search",
    title: "A column, category, class or #node",
    "aria-label": "Search by column, category, class or node id",
  });
  const summary = createHtml("span", { class: "treeviz-muted" });
  const links = createHtml("span", { class: "treeviz-flex-row treeviz-search-links" });
  const stepButtons = [
    createButton("↑", () => revealMatch(-1), { "aria-label": "Previous match" }),
    createButton("↓", () => revealMatch(1), { "aria-label": "Next match" }),
  ];
  const attributes = { class: "treeviz-flex-row treeviz-search-results", role: "status", hidden: "" };
  const resultList = createHtml("div", attributes, stepButtons, summary, links);
  let matches = [];
  let searchedPruningStep = 0;

  async function runSearch() {
    matches = await findMatchingNodes(state, input.value);
    searchedPruningStep = state.pruningStep;
    state.searchMatches = new Set(matches);
    const createLink = (node) => createLinkButton(state.getNodeTitle(node), () => state.revealNode(node));
    setChildren(links, matches.slice(0, MAX_LISTED_MATCHES).map(createLink));
    resultList.hidden = !input.value.trim();
    for (const button of stepButtons) button.hidden = !matches.length;
  }

  function updateSummary() {
    const position = matches.indexOf(state.selectedNode) + 1;
    summary.textContent = matches.length ? `${formatCount(matches.length, "node")} found` : "No node found.";
    if (position) summary.textContent = `${formatInteger(position)} of ${formatInteger(matches.length)}`;
  }

  /** Select the match that is `step` after the selected one. */
  async function revealMatch(step) {
    await state.lastUpdate;
    if (!matches.length) return;
    const index = matches.indexOf(state.selectedNode);
    // The page stays, so that the search box remains in reach.
    state.revealNode(matches.at(index < 0 ? Math.min(step, 0) : (index + step) % matches.length), false);
  }

  async function refreshAfterPruning() {
    if (searchedPruningStep !== state.pruningStep) await runSearch();
  }

  input.addEventListener("input", () => state.update(runSearch));
  input.addEventListener("keydown", (event) => {
    if (event.key === "Enter") revealMatch(event.shiftKey ? -1 : 1);
  });
  // The diagram outlines the matches, so they must be current before it is redrawn.
  state.addListener(refreshAfterPruning, { runsFirst: true });
  state.addListener(updateSummary);
  return { input, resultList };
}
