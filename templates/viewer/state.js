// The state of one explorer. Controls modify it through `update`, and components redraw from it in listeners.

/**
 * A node that is drawn. `layOutVisibleNodes` adds its box, flags and coordinates.
 * @typedef {{node: number, depth: number, parent: ?VisibleNode, children: VisibleNode[]}} VisibleNode
 */

/**
 * How the nodes are drawn. treeviz/scene/styles.py defines the same styles.
 * @typedef {{isIndented: boolean, isHorizontal: boolean, isCompact: boolean}} Style
 */

/**
 * What listeners are told about an update.
 * @typedef {object} UpdateEvent
 * @property {?number} anchorNode The node that keeps its position on the screen, if it stays in view there.
 * @property {number[]} [targetNodes] Nodes to bring into view. If they do not all fit, the later ones win.
 * @property {boolean} [resetsCamera] Whether to return to the initial pan and zoom.
 * @property {boolean} [keepsCamera] Whether the picture must not move.
 * @property {boolean} [showsDiagram] Whether to scroll the page to the picture.
 * @property {boolean} [isNavigation] Whether the browser's Back button returns to the previous view.
 * @property {boolean} [isAutomatic] Whether the page made the update, and not the reader.
 * @property {boolean} [isDepthLimited] Whether the requested depth exceeds `maxVisibleNodes`.
 * @property {boolean} [isFormInput] Whether the form's controls already hold the new values.
 */

/** The user's selections, and the nodes that they make visible. */
class ExplorerState {
  /** @param {TreeStore} tree */
  constructor(tree) {
    this.tree = tree;
    this.isDark = false;
    this.isThemeChosen = false;
    this.style = tree.payload.styles[0];
    // "cards" or "indented", once the reader has chosen.
    this.chosenLayout = null;
    // Until the reader folds or unfolds something, the visible nodes follow the size of the window.
    this.isAutoFitted = !tree.payload.hasFixedNodes;
    // Selects the style and the expanded nodes. The diagram supplies it, because it knows the viewport.
    this.fitView = null;

    this.rootNode = tree.payload.initialRootNode;
    this.selectedNode = null;
    // The node that the reader last acted on. It, or its nearest visible ancestor, stays in view.
    this.currentNode = null;
    this.expandedNodes = new Set(tree.payload.initialExpandedNodes);
    this.searchMatches = new Set();
    this.visibleNodes = [];

    // Step 0 is the unpruned tree.
    this.pruningStep = 0;
    this.prunedDescendantCounts = null;

    // The sample in the form, by feature index; null if the form is empty. See `encodeFormValue`.
    this.formValues = tree.payload.initialFormValues;
    this.encodedValues = {};
    this.decisionPath = [];
    // These are expanded only as long as the decision path passes through them.
    this.pathExpandedNodes = new Set();

    this.listeners = [];
    this.lastUpdate = Promise.resolve();
  }

  /** The colors of the current theme. */
  get theme() {
    const { light, dark } = this.tree.payload.themes;
    return this.isDark ? dark : light;
  }

  /** The subtitle of the tree at the current pruning step. */
  get subtitle() {
    const { subtitle, pruningSteps } = this.tree.payload;
    return this.pruningStep ? `Pruned to ${pruningSteps[this.pruningStep].summary}` : subtitle;
  }

  /** The footnotes that are true of the visible nodes, at the current pruning step. */
  get footnotes() {
    const { footnotes, prunedFootnotes, holdoutFootnote, pruningSteps } = this.tree.payload;
    const isDegraded = ({ node }) => this.isLeaf(node) && this.tree.getLabel("holdoutWarning", node);
    const notes = this.pruningStep ? [...prunedFootnotes, pruningSteps[this.pruningStep].footnote] : footnotes;
    return holdoutFootnote && this.visibleNodes.some(isDegraded) ? [...notes, holdoutFootnote] : notes;
  }

  /** Return whether `node` has no children at the current pruning step. */
  isLeaf(node) {
    return this.tree.pruningStep[node] <= this.pruningStep;
  }

  /** Return whether the current pruning step removes `node`. */
  isPruned(node) {
    return node > 0 && this.isLeaf(this.tree.parent[node]);
  }

  /** Return whether the children of `node` are shown. */
  isExpanded(node) {
    return !this.isLeaf(node) && (this.expandedNodes.has(node) || this.pathExpandedNodes.has(node));
  }

  /** Return the number of descendants of `node` at the current pruning step. */
  countDescendants(node) {
    return this.pruningStep ? this.prunedDescendantCounts[node] : this.tree.descendantCount[node];
  }

  /** Return the id and heading of `node`, as in "#3 Age". */
  getNodeTitle(node) {
    return `#${this.tree.nodeId[node]} ${this.tree.getHeading(node, this.isLeaf(node))}`;
  }

  /** Call `listener` with an UpdateEvent after every update; before the other listeners if `runsFirst`. */
  addListener(listener, { runsFirst = false } = {}) {
    if (runsFirst) this.listeners.unshift(listener);
    else this.listeners.push(listener);
  }

  /** Call `listener` after the first update, and after each that changes the primitive value of `getKey()`. */
  addChangeListener(getKey, listener) {
    let previousKey;
    this.addListener(async (event) => {
      const key = getKey();
      if (key === previousKey) return;
      previousKey = key;
      await listener(event);
    });
  }

  /**
   * Call `mutate`, recompute the visible nodes and notify the listeners. Return a promise of completion.
   *
   * Updates are queued, because each may wait for a chunk. `mutate` can return properties for the UpdateEvent.
   */
  update(mutate, anchorNode = null) {
    const applyUpdate = async () => {
      const eventProperties = await mutate();
      await this.computeVisibleNodes();
      for (const listener of this.listeners) await listener({ anchorNode, ...eventProperties });
    };
    this.lastUpdate = this.lastUpdate.then(applyUpdate, applyUpdate);
    return this.lastUpdate;
  }

  /** Rebuild `visibleNodes` in breadth-first order, and load them. */
  async computeVisibleNodes() {
    const { tree } = this;
    await tree.loadPathTo(this.rootNode);
    const visibleNodes = [{ node: this.rootNode, parent: null, depth: 0 }];
    for (const parent of visibleNodes) {
      if (!tree.isLoaded(parent.node)) await tree.loadNodes([parent.node]);
      const children = this.isExpanded(parent.node) ? tree.getChildren(parent.node) : [];
      parent.children = children.map((node) => ({ node, parent, depth: parent.depth + 1 }));
      for (const child of parent.children) visibleNodes.push(child);
    }
    this.visibleNodes = visibleNodes;
  }

  /** Encode `formValues` and route them. Call it inside `update`. Unless `expandsPath`, no node opens or closes. */
  async computeDecisionPath(expandsPath = true) {
    const { tree, formValues } = this;
    this.encodedValues = {};
    for (const [featureIndex, formValue] of Object.entries(formValues ?? {})) {
      this.encodedValues[featureIndex] = encodeFormValue(tree.payload.features[featureIndex], formValue);
    }
    const isLeaf = (node) => this.isLeaf(node);
    this.decisionPath = formValues ? await traceDecisionPath(tree, this.encodedValues, isLeaf) : [];
    if (expandsPath) this.pathExpandedNodes = new Set(this.decisionPath.slice(0, -1));
  }

  /** Prune the tree to `pruningStep`. Call it inside `update`. */
  async applyPruningStep(pruningStep) {
    const { tree } = this;
    this.pruningStep = pruningStep;
    if (pruningStep) {
      await tree.loadAllNodes();
      const counts = new Int32Array(tree.nodeCount);
      for (let node = tree.nodeCount - 1; node > 0; node--) {
        if (!this.isPruned(node)) counts[tree.parent[node]] += 1 + counts[node];
      }
      this.prunedDescendantCounts = counts;
    }
    while (this.isPruned(this.rootNode)) this.rootNode = tree.parent[this.rootNode];
    while (this.isPruned(this.selectedNode)) this.selectedNode = tree.parent[this.selectedNode];
    await this.computeDecisionPath();
  }

  /** Prune the tree to `pruningStep`, and show as much of the result as fits. */
  pruneToStep(pruningStep) {
    return this.update(async () => {
      await this.applyPruningStep(pruningStep);
      await this.fitView();
      return { resetsCamera: true };
    });
  }

  /** Expand `node` if it is collapsed, and otherwise collapse it. */
  toggleNode(node) {
    const { tree } = this;
    // A child is likely to be expanded next, so its children are loaded in the background.
    const prefetchGrandchildren = () => {
      if (this.isExpanded(node)) tree.loadNodes(tree.getChildren(node).flatMap((child) => tree.getChildren(child)));
    };
    return this.update(() => {
      this.isAutoFitted = false;
      this.currentNode = node;
      this.lastUpdate.then(() => setTimeout(prefetchGrandchildren));
      if (!this.isExpanded(node)) {
        this.expandedNodes.add(node);
        return { targetNodes: tree.getChildren(node) };
      }
      this.expandedNodes.delete(node);
      this.pathExpandedNodes.delete(node);
    }, node);
  }

  /** Expand whole levels down to `maxDepth`, or as many as fit in `maxVisibleNodes`. */
  expandToDepth(maxDepth) {
    const { tree } = this;
    return this.update(async () => {
      this.isAutoFitted = false;
      // The current node returns when the depth reaches it, even if its whole level is too large.
      const currentPath = await tree.loadPathTo(this.selectedNode ?? this.currentNode ?? this.rootNode);
      const rootDepth = currentPath.indexOf(this.rootNode);
      this.expandedNodes = new Set(rootDepth < 0 ? [] : currentPath.slice(0, -1).slice(0, rootDepth + maxDepth));
      this.currentNode = currentPath.at(-1);
      let level = [this.rootNode];
      let visibleCount = 1;
      for (let depth = 0; depth < maxDepth && level.length; depth++) {
        const splitNodes = level.filter((node) => !this.isLeaf(node));
        level = splitNodes.flatMap((node) => tree.getChildren(node));
        visibleCount += level.length;
        if (visibleCount > tree.payload.maxVisibleNodes) return { isDepthLimited: true };
        await tree.loadNodes(level);
        for (const node of splitNodes) this.expandedNodes.add(node);
      }
    });
  }

  /** Select `node`, which must be visible, or clear the selection if it is null. */
  selectNode(node) {
    return this.update(() => {
      this.selectedNode = node;
      this.currentNode = node ?? this.currentNode;
      return { showsDiagram: node !== null };
    }, node);
  }

  /** Expand the ancestors of `node`, select it and bring it into view. If `showsDiagram`, scroll the page to it. */
  revealNode(node, showsDiagram = true) {
    return this.update(async () => {
      const path = await this.tree.loadPathTo(node);
      if (!path.includes(this.rootNode)) this.rootNode = 0;
      for (const ancestor of path.slice(0, -1)) this.expandedNodes.add(ancestor);
      this.selectedNode = this.currentNode = node;
      return { showsDiagram };
    });
  }

  /** Show only the subtree of `node`. */
  setRootNode(node) {
    return this.update(async () => {
      this.rootNode = node;
      this.currentNode = this.selectedNode ?? node;
      await this.fitView();
      return { resetsCamera: true, showsDiagram: true, isNavigation: true };
    });
  }

  /** Switch to the `layout` "cards" or "indented". */
  chooseLayout(layout) {
    return this.update(async () => {
      this.chosenLayout = layout;
      await this.fitView({ keepsNodes: !this.isAutoFitted });
      return { resetsCamera: true };
    });
  }
}
