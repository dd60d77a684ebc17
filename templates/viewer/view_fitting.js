// Selects the style and the expanded nodes that fit the viewport at 100%. Mirrors treeviz/scene/picture.py.

// A narrower viewport opens in the indented layout.
const MIN_WIDTH_FOR_CARDS = 600;
// Cards with charts are kept if they show this many leaves and collapsed nodes.
const MIN_USEFUL_LEAVES = 5;
// No window holds more.
const MAX_FITTED_SPLITS = 64;
const INDENTED_STYLE = { isIndented: true, isHorizontal: false, isCompact: false };
const DEFAULT_CARD_STYLE = { isIndented: false, isHorizontal: false, isCompact: false };

/** Return the styles that `state` may use in a viewport of `width` pixels, in order of preference. */
function listCandidateStyles({ tree, chosenLayout }, width) {
  const { styles, isLayoutFixed } = tree.payload;
  const isNarrow = width < MIN_WIDTH_FOR_CARDS && !isLayoutFixed;
  if (chosenLayout === "indented" || (isNarrow && !chosenLayout)) return [INDENTED_STYLE];
  if (!chosenLayout) return styles;
  const cardStyles = styles.filter(({ isIndented }) => !isIndented);
  return cardStyles.length ? cardStyles : [DEFAULT_CARD_STYLE];
}

/** Return the splits below the displayed root, most important first. The first `requiredCount` must be expanded. */
async function rankVisibleSplits(state) {
  const { tree, rootNode, selectedNode, pathExpandedNodes } = state;
  const selectedPath = selectedNode === null ? [] : await tree.loadPathTo(selectedNode);
  const requiredNodes = new Set([rootNode, ...selectedPath.slice(0, -1), ...pathExpandedNodes]);
  const ranks = new Map(tree.payload.rankedSplits.map((node, rank) => [node, rank]));
  // The payload ranks only the top splits. The others follow in breadth-first order.
  const getRank = (node) => (requiredNodes.has(node) ? -1 : (ranks.get(node) ?? ranks.size + node));

  const splits = [];
  let requiredCount = 0;
  let frontier = state.isLeaf(rootNode) ? [] : [rootNode];
  while (frontier.length && splits.length < requiredCount + MAX_FITTED_SPLITS) {
    const node = frontier.reduce((best, other) => (getRank(other) < getRank(best) ? other : best));
    const children = tree.getChildren(node);
    await tree.loadNodes(children);
    splits.push(node);
    if (requiredNodes.has(node)) requiredCount++;
    frontier = [...frontier.filter((other) => other !== node), ...children.filter((child) => !state.isLeaf(child))];
  }
  return { splits, requiredCount, isComplete: !frontier.length };
}

/**
 * Set the style and the expanded nodes of `state` for `viewport`. Call it inside `update`.
 *
 * With `keepsNodes`, only the style changes. With `prefersStyle`, it changes only if the required nodes do not fit.
 */
async function fitViewToViewport(state, viewport, { keepsNodes = false, prefersStyle = false } = {}) {
  const styles = listCandidateStyles(state, viewport.width);
  const initialStyle = state.style;

  async function fits(style, splits = null) {
    state.style = style;
    if (splits) state.expandedNodes = new Set(splits.filter((node) => !state.pathExpandedNodes.has(node)));
    await state.computeVisibleNodes();
    // No node is smaller than this, so a large tree is rejected without measuring it.
    if (state.visibleNodes.length * 2000 > viewport.width * viewport.height) return false;
    const { width, height } = layOutVisibleNodes(state, viewport.width);
    const margins = style.isIndented ? 0 : 2 * VIEWPORT_MARGIN;
    return width + margins <= viewport.width && height + margins <= viewport.height;
  }

  if (keepsNodes) {
    for (const style of styles) {
      if (await fits(style)) return;
    }
    state.style = styles[0];
    return;
  }

  const { splits, requiredCount, isComplete } = await rankVisibleSplits(state);
  state.isAutoFitted = true;

  /** Expand as many splits as fit in `style`, and return whether at least `minCount` do. */
  async function fitSplits(style, minCount) {
    let low = Math.min(Math.max(minCount, requiredCount), splits.length);
    let high = splits.length;
    if (!(await fits(style, splits.slice(0, low)))) return false;
    while (low < high) {
      const middle = Math.ceil((low + high) / 2);
      if (await fits(style, splits.slice(0, middle))) low = middle;
      else high = middle - 1;
    }
    return fits(style, splits.slice(0, low));
  }

  if (prefersStyle && (await fitSplits(initialStyle, 0))) return;
  for (const style of isComplete ? styles : []) {
    if (await fits(style, splits)) return;
  }
  for (const minCount of [MIN_USEFUL_LEAVES - 1, 0]) {
    for (const style of styles) {
      if (await fitSplits(style, minCount)) return;
    }
  }
  await fits(styles.at(-1), splits.slice(0, requiredCount));
}
