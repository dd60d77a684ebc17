// Shared links, which hold the view as JSON in the URL fragment. A malformed link or one to another tree is ignored.

const LINK_PREFIX = "#treeviz=";
// Browsers limit how often a page may change its address.
const MIN_HISTORY_INTERVAL_MS = 350;

/**
 * The JSON in a link. Published links depend on these keys: do not rename them.
 * @typedef {object} LinkData
 * @property {string} key The tree's checksum.
 * @property {number} [member] The tree's index in its ensemble.
 * @property {number} root The displayed root node.
 * @property {number[]} open The expanded nodes.
 * @property {?number} selected The selected node.
 * @property {number} step The pruning step.
 * @property {?Object<number, ?string>} typed The form values, by feature index.
 * @property {number[]} [folded] The nodes on the decision path that are collapsed.
 * @property {?number} [focus] The node to bring into view.
 * @property {string} [theme] "light" or "dark", if the reader chose one.
 * @property {string} [layout] "cards" or "indented", if the reader chose one.
 */

/**
 * Return `formValues` with each category code replaced by `convertCode(sourceCodes, code)`.
 *
 * A link holds the model's category codes, which differ from the page's if labels were redacted.
 */
function mapCategoryCodes(formValues, features, convertCode) {
  if (!formValues) return null;
  const entries = Object.entries(formValues).map(([featureIndex, formValue]) => {
    const { sourceCodes } = features[featureIndex];
    if (!sourceCodes || !formValue) return [featureIndex, formValue];
    return [featureIndex, String(convertCode(sourceCodes, Number(formValue)))];
  });
  return Object.fromEntries(entries);
}

/** Convert the page's category `code` to the model's. */
function toSourceCode(sourceCodes, code) {
  return sourceCodes[code] ?? UNSEEN_CODE;
}

/** Convert the model's category `code` to the page's. */
function toPageCode(sourceCodes, code) {
  return code < 0 ? UNSEEN_CODE : sourceCodes.indexOf(code);
}

/** Return a URL that restores `state` and `camera`. */
function buildLinkUrl(state, camera) {
  const { linkKey, treeIndex, features } = state.tree.payload;
  const expandedNodes = state.visibleNodes.filter(({ children }) => children.length).map(({ node }) => node);
  const linkData = {
    key: linkKey,
    member: treeIndex ?? undefined,
    root: state.rootNode,
    open: expandedNodes,
    selected: state.selectedNode,
    step: state.pruningStep,
    typed: mapCategoryCodes(state.formValues, features, toSourceCode),
    folded: state.decisionPath.slice(0, -1).filter((node) => !state.isExpanded(node)),
    focus: camera.findFocalNode(),
    theme: state.isThemeChosen ? (state.isDark ? "dark" : "light") : undefined,
    layout: state.chosenLayout ?? undefined,
  };
  return location.href.split("#")[0] + LINK_PREFIX + encodeURIComponent(JSON.stringify(linkData));
}

/** Return the unvalidated JSON in the URL fragment, or null if it does not parse. */
function parseUrlFragment() {
  try {
    return JSON.parse(decodeURIComponent(location.hash.slice(LINK_PREFIX.length)));
  } catch {
    return null;
  }
}

/** Return the ensemble index of the tree in the current link, or null if it has none. */
function getLinkedTreeIndex() {
  return parseUrlFragment()?.member ?? null;
}

/** Return whether `linkData` is a well-formed LinkData for the tree of `payload`. */
function isValidLinkData(linkData, { linkKey, nodeCount, pruningSteps, features }) {
  if (linkData?.key !== linkKey || !Array.isArray(linkData.open)) return false;
  const { root, selected, open, step, typed, folded = [], focus } = linkData;
  const isIndex = (value, length) => Number.isInteger(value) && value >= 0 && value < length;
  const isFormEntry = ([featureIndex, formValue]) => {
    return Object.hasOwn(features, featureIndex) && (formValue === null || typeof formValue === "string");
  };
  return (
    Array.isArray(folded) &&
    [root, selected ?? 0, focus ?? 0, ...open, ...folded].every((node) => isIndex(node, nodeCount)) &&
    isIndex(step, pruningSteps?.length ?? 1) &&
    Object.entries(typed ?? {}).every(isFormEntry)
  );
}

/** Return the LinkData in the current URL if it is valid for `payload`, and otherwise null. */
function readLinkData(payload) {
  const linkData = parseUrlFragment();
  return isValidLinkData(linkData, payload) ? linkData : null;
}

/** Show the view in `linkData`, or the initial view if `linkData` is null. */
function restoreView(state, linkData) {
  const { tree } = state;
  const { features, initialRootNode, initialExpandedNodes, hasFixedNodes } = tree.payload;
  return state.update(async () => {
    state.rootNode = linkData?.root ?? initialRootNode;
    state.expandedNodes = new Set(linkData?.open ?? initialExpandedNodes);
    state.selectedNode = linkData?.selected ?? null;
    state.currentNode = linkData?.focus ?? state.selectedNode;
    state.isAutoFitted = !linkData && !hasFixedNodes;
    if (linkData) {
      state.formValues = mapCategoryCodes(linkData.typed, features, toPageCode);
      state.chosenLayout = ["cards", "indented"].includes(linkData.layout) ? linkData.layout : null;
      state.isThemeChosen = ["light", "dark"].includes(linkData.theme);
      if (state.isThemeChosen) state.isDark = linkData.theme === "dark";
    }
    for (const node of [state.rootNode, state.selectedNode, state.currentNode]) await tree.loadPathTo(node ?? 0);
    await state.applyPruningStep(linkData?.step ?? 0);
    for (const node of linkData?.folded ?? []) state.pathExpandedNodes.delete(node);
    await state.fitView({ keepsNodes: !state.isAutoFitted });
    return { resetsCamera: true, isAutomatic: true, targetNodes: state.decisionPath };
  });
}

/** Keep the page's address at the link to the view of `state` and `camera`, so that Reload and Back restore it. */
function addHistoryListener(state, camera, signal) {
  let timer = null;
  let isOutdated = false;

  function replaceAddress() {
    timer = null;
    if (!isOutdated || signal.aborted) return;
    isOutdated = false;
    history.replaceState(null, "", buildLinkUrl(state, camera));
    timer = setTimeout(replaceAddress, MIN_HISTORY_INTERVAL_MS);
  }

  state.addListener(({ isAutomatic, isNavigation }) => {
    // A page in a sandboxed frame has no address of its own.
    if (isAutomatic || window.top !== window) return;
    isOutdated = !isNavigation;
    if (isNavigation) history.pushState(null, "", buildLinkUrl(state, camera));
    else if (timer === null) replaceAddress();
  });
}
