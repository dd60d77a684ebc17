// The prediction of a whole ensemble for the sample in the form. Mirrors treeviz/tree/flat_ensemble.py.

const computeSoftplus = (score) => Math.max(score, 0) + Math.log1p(Math.exp(-Math.abs(score)));
const LINK_FUNCTIONS = {
  identity: (scores) => scores,
  sigmoid: (scores) => scores.map((score) => Math.exp(-computeSoftplus(-score))),
  softmax: (scores) => {
    const maxScore = Math.max(...scores);
    const exponentials = scores.map((score) => Math.exp(score - maxScore));
    const total = sum(exponentials);
    return exponentials.map((exponential) => exponential / total);
  },
  exp: (scores) => scores.map(Math.exp),
  softplus: (scores) => scores.map(computeSoftplus),
  square: (scores) => scores.map((score) => score * Math.abs(score)),
};

/** The routing arrays and leaf values of all trees. treeviz/render/html/ensemble.py defines `data`. */
class EnsembleModel {
  constructor(data) {
    Object.assign(this, data);
    const decodeFloats = (hex) => {
      const view = decodeBytePlanes(hex);
      return Float64Array.from({ length: view.byteLength / 8 }, (_, index) => view.getFloat64(8 * index));
    };
    const [thresholds, leafValues] = [decodeFloats(data.thresholds), decodeFloats(data.leafValues)];
    const nodeCount = this.childCount.length;
    this.threshold = new Float64Array(nodeCount);
    this.firstChild = new Int32Array(nodeCount);
    this.categoryCodes = new Map(
      Object.entries(data.categoryCodes).map(([node, codes]) => [Number(node), new Set(codes)]),
    );
    const valueOffsets = new Int32Array(nodeCount);
    this.getValues = (leaf) => [...leafValues.subarray(valueOffsets[leaf], valueOffsets[leaf] + data.valueCount)];

    const roots = new Set(data.roots);
    let [nextChild, splitCount, leafCount] = [0, 0, 0];
    this.childCount.forEach((childCount, node) => {
      if (roots.has(node)) nextChild = node + 1;
      this.firstChild[node] = nextChild;
      nextChild += childCount;
      if (childCount) this.threshold[node] = thresholds[splitCount++];
      else valueOffsets[node] = data.valueCount * leafCount++;
    });
  }

  /** Return the children of `node`. */
  getChildren(node) {
    return TreeStore.prototype.getChildren.call(this, node);
  }

  /** Return each tree's `terms` for `encodedValues`, or the `unknownFeature` that a path needs. */
  computeTerms(encodedValues) {
    const terms = [];
    for (let node of this.roots) {
      while (this.childCount[node]) {
        const value = encodedValues[this.feature[node]];
        if (value === null) return { unknownFeature: this.feature[node] };
        node = selectChild(this, node, value ?? NaN);
      }
      terms.push(this.getValues(node));
    }
    return { terms };
  }

  /** Combine the `terms` of all trees into the raw scores. */
  aggregateTerms(terms) {
    if (this.method === "median") {
      const order = [...terms.keys()].sort((first, second) => terms[first][0] - terms[second][0]);
      const halfWeight = sum(order.map((index) => this.weights[index])) / 2;
      let weight = 0;
      return terms[order.find((index) => (weight += this.weights[index]) >= halfWeight)];
    }
    const sums = this.baseScore.map(() => 0);
    terms.forEach((values, treeIndex) => {
      values.forEach((value, offset) => (sums[this.outputIndices[treeIndex] + offset] += value));
    });
    return sums.map((total, index) => total / this.divisor + this.baseScore[index]);
  }

  /** Return each target's `label`, and the index of the score that it depends on most. */
  describePredictions(scores) {
    const outputs = LINK_FUNCTIONS[this.link](scores.map((score) => this.linkScale * score));
    const isOneScorePerTarget = scores.length === this.targets.length;
    let start = 0;
    return this.targets.map(({ classNames, positiveCode }) => {
      const scoreIndex = start;
      start += isOneScorePerTarget ? 1 : classNames.length;
      if (!classNames) return { label: formatNumber(outputs[scoreIndex]), scoreIndex };

      let probabilities = outputs.slice(scoreIndex, start);
      const classScores = scores.slice(scoreIndex, start);
      let code = classScores.indexOf(Math.max(...classScores));
      if (isOneScorePerTarget) {
        probabilities = [1 - outputs[scoreIndex], outputs[scoreIndex]];
        code = Number(scores[scoreIndex] > this.decisionThreshold);
      } else if (this.minProbability !== null) {
        code = probabilities[this.positiveClass] >= this.minProbability ? this.positiveClass : 1 - this.positiveClass;
      }
      const shownCode = positiveCode ?? code;
      const percentage = formatPercentage(clamp(probabilities[shownCode], 0, 1));
      const rate = shownCode === code ? percentage : `${percentage} ${classNames[shownCode]}`;
      const label = this.hasProbabilities ? `${classNames[code]} (${rate})` : classNames[code];
      return { label, scoreIndex: isOneScorePerTarget ? scoreIndex : scoreIndex + shownCode };
    });
  }

  /** Return the model's `prediction` for `encodedValues` and the `role` of one tree in it, or the `unknownFeature`. */
  explainSample(encodedValues, treeIndex) {
    const { terms, unknownFeature } = this.computeTerms(encodedValues);
    if (!terms) return { unknownFeature };
    const scores = this.aggregateTerms(terms);
    const predictions = this.describePredictions(scores);
    const offset = this.valueCount > 1 ? predictions[0].scoreIndex : 0;
    const scoreIndex = this.outputIndices[treeIndex] + offset;
    const [name, total, term] = [
      this.scoreNames[scoreIndex],
      formatNumber(scores[scoreIndex]),
      terms[treeIndex][offset],
    ];
    const role =
      this.method === "median"
        ? `This tree gives ${formatNumber(term)}, and the weighted median of all trees is ${total}.`
        : `This leaf adds ${term < 0 ? "" : "+"}${formatNumber(term / this.divisor)} to ${name}, which comes to ${total}.`;
    return { prediction: predictions.map(({ label }) => label).join("; "), role, scores };
  }
}

/** Return a promise of the EnsembleModel in `figure`, or of null if the page does not hold one. */
function loadEnsembleModel(figure) {
  const script = figure.querySelector(":scope > script.treeviz-ensemble");
  figure.ensembleModel ??= script && decodeCompressedJson(script.textContent).then((data) => new EnsembleModel(data));
  return figure.ensembleModel;
}
