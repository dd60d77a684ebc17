// The interactive SVG diagram. Of a large picture, it draws only what is in or near the viewport.

// More nodes than this are culled to the viewport. If there are still more, cards are drawn as an overview.
const MAX_DETAILED_NODES = 128;
// In screen pixels.
const CULLING_MARGIN = 150;

/** Return the text that a screen reader announces for `visibleNode`. */
function formatAccessibleName(tree, visibleNode) {
  const { node, parent, isDrawnAsLeaf, isOnPath } = visibleNode;
  const phrases = [
    parent && tree.getConditionLabel(node),
    `node ${tree.nodeId[node]} ${isDrawnAsLeaf ? "predicts" : "asks about"} ${tree.getHeading(node, isDrawnAsLeaf)}`,
    ...getNodeTextLines(tree, visibleNode, DEFAULT_CARD_STYLE).map(({ text }) => text),
    isOnPath && "on this row's path",
  ];
  return phrases.filter(Boolean).join(", ");
}

/** Draw the plus or minus button that expands or collapses a visible node. */
function drawExpandToggle({ box, hiddenCount }, { isIndented, isHorizontal, isCompact }, theme) {
  const offset = isCompact ? 6 : 2;
  const cardPoint = isHorizontal ? [box.width + offset, box.height / 2] : [box.width / 2, box.height + offset];
  const [cx, cy] = isIndented ? getRowTogglePoint(box) : cardPoint;
  const radius = isIndented || isCompact ? 6 : 8;
  const minusSign = `M${cx - radius / 2} ${cy}h${radius}`;
  const plusSign = `${minusSign}M${cx} ${cy - radius / 2}v${radius}`;
  return createSvg(
    "g",
    { class: "treeviz-expand-toggle" },
    // The transparent circle enlarges the pointer target.
    createSvg("circle", { cx, cy, r: isIndented ? Math.min(box.height / 2, 16) : 16, fill: "transparent" }),
    createSvg("circle", { cx, cy, r: radius, fill: theme.nodeFill, stroke: theme.muted }),
    createSvg("path", { d: hiddenCount ? plusSign : minusSign, stroke: theme.foreground, "stroke-width": 1.5 }),
  );
}

/** Create the focusable, clickable tree item for `visibleNode`. */
function createNodeElement(state, visibleNode) {
  const { tree, theme, style } = state;
  const { node, box, isLeaf, hiddenCount } = visibleNode;
  // The box is one image whose text alternative names the item, so that its chart's tick labels are not announced.
  const image = createSvg(
    "g",
    { role: "img", "aria-label": formatAccessibleName(tree, visibleNode) },
    drawNode(state, visibleNode, theme),
    createSvg("rect", { class: "treeviz-node-outline", ...getOutlineBounds(box, style.isIndented, 3) }),
    createSvg("rect", {
      class: "treeviz-focus-ring",
      ...getOutlineBounds(box, style.isIndented, style.isIndented ? -2 : 7),
    }),
    !isLeaf && drawExpandToggle(visibleNode, style, theme),
  );
  const isOnToggle = (event) => event.target.closest(".treeviz-expand-toggle") !== null;
  const attributes = {
    role: "treeitem",
    "aria-expanded": isLeaf ? null : String(!hiddenCount),
    click: (event) => (isOnToggle(event) ? state.toggleNode(node) : state.selectNode(node)),
    dblclick: (event) => {
      if (!isLeaf && !isOnToggle(event)) state.toggleNode(node);
    },
  };
  return createSvg("g", attributes, image);
}

/** Return whether the rectangles `first` and `second`, each `{left, top, right, bottom}`, overlap. */
function rectanglesOverlap(first, second) {
  return (
    first.left < second.right && second.left < first.right && first.top < second.bottom && second.top < first.bottom
  );
}

/** Return the `{left, top, right, bottom}` that encloses the boxes of `visibleNodes`. */
function computeBounds(visibleNodes) {
  const bounds = { left: Infinity, top: Infinity, right: -Infinity, bottom: -Infinity };
  for (const { x, y, box } of visibleNodes) {
    bounds.left = Math.min(bounds.left, x);
    bounds.top = Math.min(bounds.top, y);
    bounds.right = Math.max(bounds.right, x + box.width);
    bounds.bottom = Math.max(bounds.bottom, y + box.height);
  }
  return bounds;
}

/** The diagram. It reuses the element of a node whose appearance has not changed. */
class TreeDiagram {
  /** @param {ExplorerState} state */
  constructor(state) {
    const { payload } = state.tree;
    this.state = state;
    this.edgeLayer = createSvg("g", { "aria-hidden": true, "pointer-events": "none" });
    this.nodeLayer = createSvg("g", { role: "tree", "aria-label": payload.title });
    // The camera transforms this group.
    this.scene = createSvg("g", {}, this.edgeLayer, this.nodeLayer);
    const attributes = { class: "treeviz-diagram", role: "group", "aria-label": "The tree" };
    this.element = createSvg("svg", { ...attributes, ...getFontAttributes(payload) }, this.scene);
    this.header = createSvg("svg", {
      class: "treeviz-table-header",
      "aria-hidden": true,
      ...getFontAttributes(payload),
    });
    // In the indented layout, this element scrolls.
    this.stage = createHtml("div", { class: "treeviz-stage" }, this.header, this.element);
    if (payload.fontFaceRules) this.element.append(createSvg("style", {}, payload.fontFaceRules));

    // `size` is null until the first `layOut`.
    this.size = null;
    this.visibleNodesByIndex = new Map();
    this.preorder = [];
    this.elementCache = new Map();
    this.isOverview = false;
    // Whether the elements show every visible node, so that moving the camera needs no painting.
    this.isComplete = false;
  }

  /** The node whose element has the keyboard focus, if one has. */
  get focusedNode() {
    const { activeElement } = document;
    return this.nodeLayer.contains(activeElement) ? activeElement.treevizNode : undefined;
  }

  /** Return the visible node for `node`, or for its nearest visible ancestor, or undefined if there is none. */
  findVisibleAncestor(node) {
    let ancestor = node ?? -1;
    while (ancestor >= 0 && !this.visibleNodesByIndex.has(ancestor)) ancestor = this.state.tree.parent[ancestor];
    return this.visibleNodesByIndex.get(ancestor);
  }

  /** Compute the positions of the visible nodes. */
  layOut() {
    const { state, stage } = this;
    const { isIndented } = state.style;
    stage.classList.toggle("treeviz-indented", isIndented);
    // A row's guide line is drawn over its parent's background, and an edge of a card under the cards.
    const [lowerLayer, upperLayer] = isIndented ? [this.nodeLayer, this.edgeLayer] : [this.edgeLayer, this.nodeLayer];
    if (this.scene.firstChild !== lowerLayer) this.scene.insertBefore(this.edgeLayer, isIndented ? null : upperLayer);

    this.size = layOutVisibleNodes(state, stage.clientWidth);
    this.visibleNodesByIndex = new Map(state.visibleNodes.map((visibleNode) => [visibleNode.node, visibleNode]));
    this.preorder = sortInPreorder(state.visibleNodes);
    this.isComplete = false;
    this.element.style.height = isIndented ? `${this.size.height}px` : "";
    setChildren(this.header, isIndented && drawTableHeader(state.tree.payload, this.size.table, state.theme));
  }

  /** Draw the nodes that overlap `bounds`, a rectangle in the coordinates of the picture. */
  paint(bounds) {
    if (this.isComplete) return;
    const { state, preorder } = this;
    const { focusedNode } = this;
    const tabStop = this.findVisibleAncestor(state.currentNode) ?? preorder[0];
    let [nodes, edges] = [preorder, preorder];
    this.isComplete = preorder.length <= MAX_DETAILED_NODES;
    if (!this.isComplete) {
      nodes = preorder.filter((visibleNode) => rectanglesOverlap(computeBounds([visibleNode]), bounds));
      edges = preorder.filter(
        (child) => child.parent && rectanglesOverlap(computeBounds([child, child.parent]), bounds),
      );
    }
    this.isOverview = nodes.length > MAX_DETAILED_NODES && !state.style.isIndented;
    const detailedNodes = new Set([tabStop, ...(this.isOverview ? [] : nodes)]);
    const edgeElements = this.isOverview
      ? drawOverview(state, [...new Set([...nodes, ...edges])], state.theme)
      : drawEdgeLayer(state, edges, state.theme);
    setChildren(this.edgeLayer, edgeElements);

    const previousCache = this.elementCache;
    this.elementCache = new Map();
    const orderedNodes = preorder.filter((visibleNode) => detailedNodes.has(visibleNode));
    this.reconcileNodeLayer(
      orderedNodes.map((visibleNode) => this.getNodeElement(visibleNode, previousCache, tabStop)),
    );
    if (focusedNode !== undefined) tabStop.element.focus({ preventScroll: true });
  }

  /** Return the element of `visibleNode`, from `previousCache` if it has one. `tabStop` takes the Tab key's focus. */
  getNodeElement(visibleNode, previousCache, tabStop) {
    const { state } = this;
    const { node, box, isLeaf, hiddenCount, isOnPath, markerPosition, depth } = visibleNode;
    const appearance = [box.width, box.height, box.labelX, box.table?.labelRight, state.isDark, state.rootNode];
    const cacheKey = [
      node,
      isLeaf,
      hiddenCount,
      isOnPath,
      markerPosition,
      ...Object.values(state.style),
      ...appearance,
    ].join();
    const element = previousCache.get(cacheKey) ?? createNodeElement(state, visibleNode);
    this.elementCache.set(cacheKey, element);
    visibleNode.element = element;
    element.treevizNode = node;
    element.toggleAttribute("data-match", state.searchMatches.has(node));
    return setAttributes(placeNodeElement(state.tree, visibleNode, element), {
      "aria-level": depth + 1,
      "aria-selected": String(node === state.selectedNode),
      tabindex: visibleNode === tabStop ? 0 : -1,
    });
  }

  /** Make `elements` the children of the node layer. Reinserting one would lose its focus or a pending click. */
  reconcileNodeLayer(elements) {
    const { children } = this.nodeLayer;
    const retainedElements = new Set(elements);
    for (const element of [...children]) {
      if (!retainedElements.has(element)) element.remove();
    }
    elements.forEach((element, index) => {
      if (children[index] !== element) this.nodeLayer.insertBefore(element, children[index] ?? null);
    });
  }
}
