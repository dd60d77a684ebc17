// The slider over the steps of cost-complexity pruning. Its minimum is one leaf, and its maximum the unpruned tree.

/** Create the slider with its summary and commands, or nothing if the tree cannot be pruned. */
function createPruningSlider(state) {
  const { pruningSteps } = state.tree.payload;
  if (!pruningSteps || pruningSteps.length < 2) return null;
  const lastStep = pruningSteps.length - 1;
  const slider = createHtml("input", { type: "range", min: 0, max: lastStep, value: lastStep, "aria-label": "Prune" });
  const summaryElement = createHtml("span");
  const commandList = createHtml("div");

  function updateSlider() {
    const { ccpAlpha, summary, comparison } = pruningSteps[state.pruningStep];
    if (document.activeElement !== slider) slider.value = lastStep - state.pruningStep;
    slider.setAttribute("aria-valuetext", summary);
    summaryElement.textContent = state.pruningStep ? comparison : summary;
    const commands = [`treeviz.prune(tree, ccp_alpha=${ccpAlpha})`, `treeviz draw tree.json --ccp-alpha ${ccpAlpha}`];
    setChildren(commandList, state.pruningStep > 0 && commands.map((command) => createHtml("code", {}, command)));
    // The notes on how the tree was fitted describe its size before this pruning.
    state.tree.figure.toggleAttribute("data-pruned", state.pruningStep > 0);
  }

  slider.addEventListener("input", () => state.pruneToStep(lastStep - Number(slider.value)));
  state.addChangeListener(() => state.pruningStep, updateSlider);
  const label = createHtml("label", {}, "Prune ", slider);
  return createHtml("div", { class: "treeviz-flex-row treeviz-pruning" }, label, summaryElement, commandList);
}
