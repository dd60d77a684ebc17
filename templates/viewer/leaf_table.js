// The sortable, paginated table of all leaves.

const LEAVES_PER_PAGE = 25;

/** Return the percentage or value that a distribution `label` gives for the first target, or 0 if it has none. */
function parseDistributionValue(label) {
  const match = /-?[\d,.]+(e[-+]\d+)?(?=%|$|;)/.exec(label);
  return match ? Number(match[0].replaceAll(",", "")) : 0;
}

/**
 * Return the columns of the leaf table. `onLeafClick` is called with the node whose id is clicked.
 *
 * A column has a `name` and `createCell`. A sortable one has `getSortKey`, and optionally `getTieBreaker`.
 */
function buildLeafTableColumns(tree, onLeafClick) {
  const { classNames, hasSampleCounts, hasInternalValues, positiveCode, maxQuantizedValue } = tree.payload;
  const hasPositiveClass = positiveCode !== null;
  // A very large tree has coarsely quantized values, so the displayed value breaks ties.
  const getTieBreaker = (node) => parseDistributionValue(tree.getLabel("distribution", node));
  // Classifier leaves are grouped by class, and ordered by confidence within a class.
  const getClassOffset = (node) => (classNames ? -2 * maxQuantizedValue * tree.colorIndex[node] : 0);

  const columns = [
    {
      name: "Leaf",
      createCell: (node) => createLinkButton(`#${tree.nodeId[node]}`, () => onLeafClick(node)),
      getSortKey: (node) => tree.nodeId[node],
      isAscendingByDefault: true,
    },
    {
      name: "Predicts",
      createCell: (node) => tree.getPredictionLabel(node),
      getSortKey: (node) => getClassOffset(node) + tree.quantizedValue[node],
      getTieBreaker,
    },
  ];
  if (hasSampleCounts) {
    columns.push({
      name: "Rows",
      createCell: (node) => formatInteger(tree.sampleCount[node]),
      getSortKey: (node) => tree.sampleCount[node],
    });
  }
  if (classNames && hasInternalValues) {
    columns.push({
      name: hasPositiveClass ? "Rate" : "Confidence",
      createCell: (node) => {
        const label = tree.getLabel("distribution", node);
        return hasPositiveClass ? label : /[\d.]+%/.exec(label)[0];
      },
      getSortKey: (node) => tree.quantizedValue[node],
      getTieBreaker,
    });
  }
  if (tree.getLabel("testStatistics", 0)) {
    columns.push({
      name: "Test",
      createCell: (node) => {
        const testStatistics = tree.getLabel("testStatistics", node).replace("test: ", "");
        return joinWithDots(testStatistics, tree.getLabel("holdoutWarning", node), tree.getLabel("holdoutNote", node));
      },
    });
  }
  columns.push({ name: "Rule", createCell: (node) => tree.getRuleClauses(node).join(" AND ") || "all rows" });
  return columns;
}

/** The "Leaves" panel. It needs every chunk, so it is populated only while it is open. */
class LeafTable {
  /** `isFullPage` is false for a fragment, whose table starts closed. */
  constructor(state, isFullPage) {
    const { tree } = state;
    this.state = state;
    this.columns = buildLeafTableColumns(tree, (node) => state.revealNode(node));
    this.leaves = [];
    // The pruning step for which `leaves` was computed.
    this.pruningStep = null;
    // The selected node and the end of the decision path, when the rows were last drawn.
    this.markedNodes = "";
    this.pageStart = 0;
    this.sortColumn = this.columns[0];
    this.isAscending = true;

    this.headerCells = this.columns.map((column) => this.createHeaderCell(column));
    const regionLabel = `The leaves of ${tree.payload.title}`;
    this.tableContainer = createHtml("div", { role: "region", "aria-label": regionLabel, tabindex: 0 });
    this.previousButton = createButton("Previous", () => this.showPage(this.pageStart - LEAVES_PER_PAGE));
    this.nextButton = createButton("Next", () => this.showPage(this.pageStart + LEAVES_PER_PAGE));
    this.pageStatus = createHtml("span", { "aria-live": "polite" });
    const pager = createHtml("p", { class: "treeviz-flex-row" }, this.previousButton, this.nextButton, this.pageStatus);

    const isOpen = isFullPage && tree.nodeCount <= 2 * LEAVES_PER_PAGE;
    this.element = createPanel("Leaves", isOpen, this.tableContainer, pager);
    // An empty update runs the listener in order with the queued updates.
    setAttributes(this.element, {
      class: "treeviz-leaf-table",
      toggle: () => state.update(() => ({ keepsCamera: true, isAutomatic: true })),
    });
    state.addListener(() => this.updateTable());
  }

  /** Create the header of `column`, with a sort button if it is sortable. */
  createHeaderCell(column) {
    if (!column.getSortKey) return createHtml("th", { scope: "col" }, column.name);
    const sortButton = createLinkButton(column.name, () => {
      this.isAscending = column === this.sortColumn ? !this.isAscending : Boolean(column.isAscendingByDefault);
      this.sortColumn = column;
      this.sortLeaves();
      this.showPage(0);
      sortButton.focus();
    });
    return createHtml("th", { scope: "col", "data-name": column.name }, sortButton);
  }

  /** Sort `leaves` by `sortColumn`, and mark that column's header. */
  sortLeaves() {
    const { leaves, sortColumn, isAscending } = this;
    const keys = new Float64Array(this.state.tree.nodeCount);
    const tieBreakers = new Float64Array(keys.length);
    for (const node of leaves) {
      keys[node] = sortColumn.getSortKey(node);
      tieBreakers[node] = sortColumn.getTieBreaker?.(node) ?? 0;
    }
    const sign = isAscending ? 1 : -1;
    leaves.sort((first, second) => {
      const difference = keys[first] - keys[second] || tieBreakers[first] - tieBreakers[second];
      return sign * difference || first - second;
    });

    const [sortOrder, arrow] = isAscending ? ["ascending", "▲"] : ["descending", "▼"];
    this.columns.forEach((column, index) => {
      if (!column.getSortKey) return;
      const headerCell = this.headerCells[index];
      headerCell.setAttribute("aria-sort", column === sortColumn ? sortOrder : "none");
      headerCell.firstChild.textContent = column === sortColumn ? `${column.name} ${arrow}` : column.name;
    });
  }

  /** Show the page that begins at index `pageStart` of `leaves`. The focus stays in the same row. */
  showPage(pageStart) {
    const { leaves, tableContainer, previousButton, nextButton } = this;
    this.pageStart = pageStart;
    const rows = leaves.slice(pageStart, pageStart + LEAVES_PER_PAGE).map((node) => ({
      cells: this.columns.map((column) => column.createCell(node)),
      isHighlighted: node === this.state.decisionPath.at(-1),
      isSelected: node === this.state.selectedNode,
    }));

    const getRowButtons = () => [...tableContainer.querySelectorAll("tbody button")];
    const focusedRowIndex = getRowButtons().indexOf(document.activeElement);
    setChildren(tableContainer, createTable(this.headerCells, rows));
    getRowButtons()[focusedRowIndex]?.focus({ preventScroll: true });

    const range = `${formatInteger(pageStart + 1)} to ${formatInteger(pageStart + rows.length)}`;
    this.pageStatus.textContent = `${range} of ${formatCount(leaves.length, "leaf", "leaves")}`;
    previousButton.disabled = pageStart === 0;
    nextButton.disabled = pageStart + LEAVES_PER_PAGE >= leaves.length;
    previousButton.hidden = nextButton.hidden = leaves.length <= LEAVES_PER_PAGE;
  }

  /** List the current leaves, and show the page with the selected leaf or the end of the decision path. */
  async updateTable() {
    const { state } = this;
    const { tree, selectedNode } = state;
    const isLeafSelected = selectedNode !== null && state.isLeaf(selectedNode);
    const highlightedNode = isLeafSelected ? selectedNode : state.decisionPath.at(-1);
    const hasCurrentLeaves = this.pruningStep === state.pruningStep;
    const markedNodes = `${selectedNode} ${state.decisionPath.at(-1)}`;
    if (!this.element.open || (hasCurrentLeaves && markedNodes === this.markedNodes)) return;

    await tree.loadAllNodes();
    if (!hasCurrentLeaves) {
      this.pruningStep = state.pruningStep;
      this.pageStart = 0;
      this.leaves = [];
      for (let node = 0; node < tree.nodeCount; node++) {
        if (state.isLeaf(node) && !state.isPruned(node)) this.leaves.push(node);
      }
      this.sortLeaves();
    }
    this.markedNodes = markedNodes;
    const rowIndex = this.leaves.indexOf(highlightedNode);
    this.showPage(rowIndex < 0 ? this.pageStart : rowIndex - (rowIndex % LEAVES_PER_PAGE));
  }
}
