// What is printed in place of the explorer: the indented layout in light colors, a page at a time.

// In CSS pixels. This fits A4 and Letter paper inside the page's margins.
const PRINT_WIDTH = 680;
const PRINT_PAGE_HEIGHT = 860;
const PRINT_ROW_HEIGHT = 20;
// Unless the reader has chosen the nodes, a tree is printed whole up to this size.
const MAX_PRINTED_NODES = 511;

/** Return a copy of `state` in the indented style, with the nodes to print. */
function makePrintState(state) {
  const { tree, rootNode } = state;
  const printsWholeTree = state.isAutoFitted && tree.nodeCount <= MAX_PRINTED_NODES;
  const visibleNodes = [{ node: rootNode, parent: null, depth: 0 }];
  for (const parent of visibleNodes) {
    const isExpanded = printsWholeTree ? !state.isLeaf(parent.node) : state.isExpanded(parent.node);
    const children = isExpanded ? tree.getChildren(parent.node) : [];
    parent.children = children.map((node) => ({ node, parent, depth: parent.depth + 1 }));
    for (const child of parent.children) visibleNodes.push(child);
  }
  return Object.assign(Object.create(state), { visibleNodes, style: INDENTED_STYLE });
}

/** Divide the rows `preorder` into pages. Each starts with as many ancestors of its first row as fit in a third. */
function splitIntoPages(preorder) {
  const pages = [];
  let height = Infinity;
  for (const row of preorder) {
    if (height + row.box.height > PRINT_PAGE_HEIGHT) {
      pages.push([]);
      height = 0;
      for (let ancestor = row.parent; ancestor && height < PRINT_PAGE_HEIGHT / 3; ancestor = ancestor.parent) {
        pages.at(-1).unshift(ancestor);
        height += ancestor.box.height;
      }
    }
    pages.at(-1).push(row);
    height += row.box.height;
  }
  return pages;
}

/** Create the heading, one image per page, and the footnotes of the explorer's `state`. */
function createPrintedPages(state) {
  const printState = makePrintState(state);
  const { payload } = state.tree;
  const theme = payload.themes.light;
  const { table } = layOutVisibleNodes(printState, PRINT_WIDTH, PRINT_ROW_HEIGHT);
  const images = splitIntoPages(sortInPreorder(printState.visibleNodes)).map((rows) => {
    for (const visibleNode of printState.visibleNodes) visibleNode.y = 0;
    let height = TABLE_HEADER_HEIGHT;
    for (const row of rows) {
      row.y = height;
      height += row.box.height;
    }
    const attributes = {
      width: table.width,
      height,
      viewBox: `0 0 ${table.width} ${height}`,
      ...getFontAttributes(payload),
    };
    return createSvg("svg", attributes, drawStaticLayers(printState, rows, table, theme));
  });
  const legend = createHtml(
    "p",
    { class: "treeviz-flex-row" },
    getLegendEntries(payload, theme).map(createLegendEntry),
  );
  const heading = createHtml("p", {}, createHtml("b", {}, payload.title), " ", describeSubtree(printState).join(" · "));
  const firstPage = createHtml("div", {}, heading, legend, images[0]);
  return [firstPage, images.slice(1), [...payload.tableFootnotes, ...printState.footnotes].map(createMutedParagraph)];
}

/** Create the element that replaces the explorer in print. `signal` removes the listeners that fill and clear it. */
function createPrintView(state, signal) {
  const printView = createHtml("div", { class: "treeviz-print-view" });
  addEventListener("beforeprint", () => setChildren(printView, createPrintedPages(state)), { signal });
  addEventListener("afterprint", () => setChildren(printView), { signal });
  return printView;
}
