// The drop-down list of an ensemble's trees. A tree is decoded when it is selected.

/** Return the script elements in `figure` that hold the trees of an ensemble. */
function getTreeScripts(figure) {
  return [...figure.querySelectorAll(":scope > script[data-member]")];
}

/** Return the TreeStore for `treeIndex`, or `initialTree` if `figure` has no encoded tree with that index. */
async function loadEnsembleTree(figure, treeIndex, initialTree) {
  const script = getTreeScripts(figure).find(({ dataset }) => dataset.member === String(treeIndex));
  // The script of the initial tree is empty, because its data is already in the page.
  if (!script?.textContent) return initialTree;
  const { payloadJson, encodedChunks } = await decodeCompressedJson(script.textContent);
  return new TreeStore(figure, JSON.parse(payloadJson), encodedChunks);
}

/** Create the tree picker, or nothing if `figure` has a single tree. `onSelect` is called with a tree index. */
function createTreePicker(figure, state, onSelect) {
  const options = getTreeScripts(figure).map(({ dataset }) => {
    const isSelected = Number(dataset.member) === state.tree.payload.treeIndex;
    return createHtml("option", { value: dataset.member, selected: isSelected && "" }, dataset.label);
  });
  if (!options.length) return null;
  const select = createHtml("select", { class: "treeviz-picker" }, options);
  select.addEventListener("change", () => onSelect(Number(select.value)));
  return createHtml("label", {}, "Tree ", select);
}
