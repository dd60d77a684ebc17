// The "Try a row" form: the prediction follows every keystroke, and the picture a finished value.

// A longer path is shown as its first and last `N_STEPS_PER_END` steps.
const MAX_LISTED_STEPS = 12;
const N_STEPS_PER_END = 5;
// A value counts as finished after this long without a keystroke.
const TYPING_TIMEOUT_MS = 900;

/** Describe why the sample goes from `node` to `child`, as in "Age = 4 (≤ 6.5)". */
function formatDecisionStep({ tree, encodedValues, formValues }, node, child) {
  const feature = tree.getSplitFeature(node);
  const featureIndex = tree.feature[node];
  const value = encodedValues[featureIndex] ?? NaN;
  const formValue = formValues[featureIndex];
  const edgeLabel = tree.getLabel("edge", child);
  // This is empty unless the edge label has a missing-value clause.
  const nonMissingEdgeLabel = tree.getLabel("nonMissingEdge", child);
  const splitsOnMissing = !feature.categories && tree.threshold[node] === Infinity;

  if (Number.isNaN(value)) {
    if (feature.fillValue !== null) return `${feature.name} is ${formValue.trim()}`;
    if (nonMissingEdgeLabel || splitsOnMissing) return `${feature.name} is missing`;
    return `${feature.name} is missing, treated as ${edgeLabel}`;
  }
  if (feature.categories) {
    if (value < 0) return `${feature.name} is unseen, so ${edgeLabel}`;
    return `${feature.name} is ${feature.categories[value]}`;
  }
  if (splitsOnMissing) return `${feature.name} is not missing`;
  const valueText = feature.timeKind ? formValue.replace("T", " ") : formValue.trim();
  // A label such as "≤ 5" or "1 or 2" is true only of the known integers.
  const [low, high] = feature.integerRange ?? [-Infinity, Infinity];
  const isKnownInteger = Number.isInteger(value) && value >= low && value <= high;
  const condition = (!isKnownInteger && tree.getLabel("decimalEdge", child)) || nonMissingEdgeLabel || edgeLabel;
  return `${feature.name} = ${valueText}${condition === valueText ? "" : ` (${condition})`}`;
}

/** Create the table of steps on the decision path, or nothing if it has none. */
function createDecisionStepTable(state) {
  const { tree, decisionPath } = state;
  const rows = decisionPath.slice(1).map((child, index) => {
    return { cells: [formatDecisionStep(state, decisionPath[index], child), tree.getLabel("distribution", child)] };
  });
  if (!rows.length) return null;
  if (rows.length > MAX_LISTED_STEPS) {
    const omittedCount = rows.length - 2 * N_STEPS_PER_END;
    rows.splice(N_STEPS_PER_END, omittedCount, { cells: [`… ${formatCount(omittedCount, "more step")}`, ""] });
  }
  return createTable(["Step", "Then"], rows);
}

/** Create the reason for no prediction: the feature at `featureIndex` is unknown. `setFormValue` can set it. */
function createValueRequest({ tree, formValues }, subject, featureIndex, setFormValue) {
  const { name } = tree.payload.features[featureIndex];
  if (formValues[featureIndex] !== null) return `No prediction until ${name} can be read.`;
  const missingButton = createLinkButton("leave it missing", () => setFormValue(featureIndex, "", true));
  return [`${subject} needs ${name}. Fill it in, or `, missingButton];
}

/** Create the id, rate and sample count of the leaf that the sample reaches. */
function createLeafDescription(state) {
  const { tree } = state;
  const node = state.decisionPath.at(-1);
  const rate = tree.payload.positiveCode !== null && tree.getLabel("distribution", node);
  const figures = joinWithDots(rate, tree.getLabel("sampleCount", node));
  return ["Leaf ", createLinkButton(`#${tree.nodeId[node]}`, () => state.revealNode(node)), figures && ` ${figures}`];
}

/** Create the paragraphs on the prediction for the sample. `setFormValue` is as in `createValueRequest`. */
async function createPrediction(state, setFormValue) {
  const { tree } = state;
  const { treeIndex } = tree.payload;
  const createHeadline = (content) => createHtml("p", { class: "treeviz-headline" }, content);
  const createParagraph = (content) => createHtml("p", {}, content);
  const node = state.decisionPath.at(-1);
  if (!state.isLeaf(node))
    return createHeadline(createValueRequest(state, "This path", tree.feature[node], setFormValue));

  const treePrediction = `${treeIndex === null ? "This row" : "In this tree"}: ${tree.getPredictionLabel(node)}`;
  const leafParagraph = createParagraph(createLeafDescription(state));
  if (treeIndex === null) return [createHeadline(treePrediction), leafParagraph];

  const model = await loadEnsembleModel(tree.figure);
  if (!model) {
    const reason = "This page holds only some of the model's trees, so it gives no prediction for the whole model.";
    return [createHeadline(treePrediction), leafParagraph, createMutedParagraph(reason)];
  }
  const { prediction, role, unknownFeature } = model.explainSample(state.encodedValues, treeIndex);
  if (!prediction) return createHeadline(createValueRequest(state, "The model", unknownFeature, setFormValue));
  const roleText = state.pruningStep ? "The model's prediction is that of its unpruned trees." : role;
  return [
    createHeadline(`The model predicts ${prediction}`),
    createParagraph(treePrediction),
    leafParagraph,
    createParagraph(roleText),
  ];
}

/** Create the "Try a row" panel, or nothing if the tree uses no feature. */
function createSampleFormPanel(state, diagram) {
  let typingTimer = null;

  /** Open the decision path, and close other branches or change the style if it would not be in view otherwise. */
  async function revealDecisionPath() {
    await state.computeDecisionPath();
    await state.computeVisibleNodes();
    const { clientWidth, clientHeight } = diagram.stage;
    layOutVisibleNodes(state, clientWidth);
    const { left, top, right, bottom } = computeBounds(state.visibleNodes.filter(({ isOnPath }) => isOnPath));
    const fits =
      right - left <= clientWidth - 2 * VIEWPORT_MARGIN && bottom - top <= clientHeight - 2 * VIEWPORT_MARGIN;
    if (!fits || state.isAutoFitted)
      await state.fitView({ prefersStyle: !fits || state.visibleNodes.some(({ hiddenCount }) => hiddenCount) });
    state.currentNode = state.decisionPath.at(-1) ?? null;
    return { resetsCamera: !fits || state.isAutoFitted, targetNodes: state.decisionPath, isFormInput: true };
  }

  function setFormValue(featureIndex, formValue, isFinished) {
    clearTimeout(typingTimer);
    const isValid = encodeFormValue(state.tree.payload.features[featureIndex], formValue) !== null;
    if (isValid && !isFinished) typingTimer = setTimeout(() => state.update(revealDecisionPath), TYPING_TIMEOUT_MS);
    state.update(async () => {
      state.formValues = { ...state.formValues, [featureIndex]: formValue };
      if (isValid && isFinished) return revealDecisionPath();
      await state.computeDecisionPath(false);
      return { keepsCamera: true, isFormInput: true };
    });
  }

  function clearForm() {
    clearTimeout(typingTimer);
    state.update(() => {
      state.formValues = null;
      return state.computeDecisionPath();
    });
  }

  const fieldsByFeatureIndex = new Map();
  for (const [featureIndex, feature] of Object.entries(state.tree.payload.features)) {
    const handleChange = (formValue, isFinished) => setFormValue(featureIndex, formValue, isFinished);
    fieldsByFeatureIndex.set(featureIndex, new FormField(feature, handleChange));
  }
  if (!fieldsByFeatureIndex.size) return null;
  const predictionElement = createHtml("div", { "aria-live": "polite", class: "treeviz-prediction" });
  const clearButton = createButton("Clear", clearForm);

  async function updatePanel({ isFormInput }) {
    for (const [featureIndex, field] of fieldsByFeatureIndex) {
      const formValue = state.formValues?.[featureIndex];
      // Do not overwrite text while the user is typing it.
      const isBeingTyped = isFormInput && (formValue !== "" || document.activeElement === field.control);
      if (!isBeingTyped) field.setValue(formValue === undefined ? "" : formValue);
      field.showProblem(formValue, state.encodedValues[featureIndex]);
    }
    clearButton.hidden = !state.formValues;
    if (state.decisionPath.length) {
      setChildren(predictionElement, await createPrediction(state, setFormValue), createDecisionStepTable(state));
    } else {
      const hint = "Fill in a value to follow a row. A blank is a missing value.";
      setChildren(predictionElement, createMutedParagraph(hint));
    }
  }

  state.addChangeListener(() => JSON.stringify([state.formValues, state.pruningStep]), updatePanel);
  const fieldElements = [...fieldsByFeatureIndex.values()].map(({ element }) => element);
  const fieldList = createHtml("div", { class: "treeviz-form-fields" }, fieldElements);
  const panel = createPanel("Try a row", true, fieldList, predictionElement, createHtml("p", {}, clearButton));
  return setAttributes(panel, { class: "treeviz-form" });
}
