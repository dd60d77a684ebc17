// Keyboard input: the keys of the ARIA tree pattern, and zoom keys.

/** Handle the keys that are pressed while a node of `diagram` has the focus. */
function addKeyboardListener(state, diagram, camera) {
  diagram.element.addEventListener("keydown", (event) => {
    const { preorder } = diagram;
    const focusedIndex = preorder.findIndex(({ node }) => node === event.target.treevizNode);
    if (focusedIndex < 0 || event.ctrlKey || event.metaKey || event.altKey) return;
    const { node, parent, children, isLeaf, hiddenCount } = preorder[focusedIndex];

    function moveFocusTo(visibleNode) {
      if (!visibleNode) return;
      state.update(() => {
        state.currentNode = visibleNode.node;
      });
    }

    const actionsByKey = {
      ArrowDown: () => moveFocusTo(preorder[focusedIndex + 1]),
      ArrowUp: () => moveFocusTo(preorder[focusedIndex - 1]),
      ArrowRight: () => (hiddenCount ? state.toggleNode(node) : moveFocusTo(children[0])),
      ArrowLeft: () => (children.length ? state.toggleNode(node) : moveFocusTo(parent)),
      Home: () => moveFocusTo(preorder[0]),
      End: () => moveFocusTo(preorder.at(-1)),
      Enter: () => state.selectNode(node),
      " ": () => {
        if (!isLeaf) state.toggleNode(node);
      },
      "+": () => camera.zoomBy(ZOOM_IN_FACTOR),
      "=": () => camera.zoomBy(ZOOM_IN_FACTOR),
      "-": () => camera.zoomBy(ZOOM_OUT_FACTOR),
      0: () => camera.fitTree(),
    };
    const action = actionsByKey[event.key];
    if (!action) return;
    event.preventDefault();
    event.stopPropagation();
    state.currentNode = node;
    action();
  });
}

/** Make Escape clear the selection of `state`, when `figure` or nothing has the focus, until `signal` aborts. */
function addEscapeListener(state, figure, signal) {
  function handleKeyDown({ key, target }) {
    const isForFigure = target === document.body || figure.contains(target) || target.closest?.("a[data-treeviz-node]");
    if (key === "Escape" && isForFigure && state.selectedNode !== null) state.selectNode(null);
  }
  addEventListener("keydown", handleKeyDown, { signal });
}
