// Node data. In every script, `node` is an index in breadth-first order; `nodeId` is the source model's number.

/**
 * The nodes of one tree, as parallel arrays indexed by node.
 *
 * The entries of a node are valid once its chunk is loaded. treeviz/render/html/node_chunks.py defines the chunks.
 */
class TreeStore {
  /**
   * @param {HTMLElement} figure
   * @param {object} payload The data from treeviz/render/html/payload.py.
   * @param {?string[]} encodedChunks The chunks after the first, or null to read them from scripts in `figure`.
   */
  constructor(figure, payload, encodedChunks = null) {
    this.figure = figure;
    this.payload = payload;
    this.encodedChunks = encodedChunks;
    this.nodeCount = payload.nodeCount;

    const allocateArray = () => new Float64Array(payload.nodeCount);
    this.nodeId = allocateArray();
    this.parent = allocateArray();
    this.firstChild = allocateArray();
    this.childCount = allocateArray();
    this.descendantCount = allocateArray();
    this.feature = allocateArray();
    this.threshold = allocateArray();
    this.missingChild = allocateArray();
    this.defaultChild = allocateArray();
    this.sampleCount = allocateArray();
    this.colorIndex = allocateArray();
    this.fillIndex = allocateArray();
    this.quantizedValue = allocateArray();
    this.pruningStep = allocateArray();

    // Maps a child of a categorical split to the set of category codes that it receives.
    this.categoryCodes = new Map();
    // Both are indexed by chunk.
    this.chunkLabels = [];
    this.chunkLoads = [];
    // The measured boxes of nodes and edge labels.
    this.boxCache = new Map();
    this.storeChunk(0, payload.firstChunk);
  }

  /** Copy the decoded `chunk` into the node arrays. */
  storeChunk(chunkIndex, chunk) {
    const firstNode = chunkIndex * this.payload.nodesPerChunk;
    for (const [name, values] of Object.entries(chunk.arrays)) this[name].set(values, firstNode);
    for (const [name, deltas] of Object.entries(chunk.deltas)) {
      let value = 0;
      deltas.forEach((delta, offset) => {
        value += delta;
        this[name][firstNode + offset] = value;
      });
    }

    const thresholds = decodeBytePlanes(chunk.thresholds);
    let nextChild = chunk.firstChild;
    let splitIndex = 0;
    chunk.arrays.childCount.forEach((childCount, offset) => {
      this.firstChild[firstNode + offset] = nextChild;
      nextChild += childCount;
      if (childCount) this.threshold[firstNode + offset] = thresholds.getFloat64(BYTES_PER_FLOAT * splitIndex++);
    });

    for (const [child, codes] of Object.entries(chunk.categoryCodes)) {
      this.categoryCodes.set(Number(child), new Set(codes));
    }
    this.chunkLabels[chunkIndex] = { byNode: { ...chunk.labels }, bySampleCount: chunk.labelsBySampleCount };
  }

  /** Decode and store the chunk at `chunkIndex`. */
  async loadChunk(chunkIndex) {
    const findScript = () => this.figure.querySelector(`script[data-chunk="${chunkIndex}"]`);
    // The explorer starts before a large page is fully parsed. A script is complete once it has a next sibling.
    if (!this.encodedChunks && !findScript()?.nextSibling) await documentParsed;
    const encodedChunk = this.encodedChunks?.[chunkIndex - 1] ?? findScript().textContent;
    this.storeChunk(chunkIndex, await decodeCompressedJson(encodedChunk));
  }

  /** Return the index of the chunk that holds `node`. */
  getChunkIndex(node) {
    return Math.floor(node / this.payload.nodesPerChunk);
  }

  /** Return whether the entries of `node` are valid. */
  isLoaded(node) {
    return Boolean(this.chunkLabels[this.getChunkIndex(node)]);
  }

  /** Load the chunks that hold `nodes`. Each chunk is decoded only once. */
  async loadNodes(nodes) {
    const chunkIndices = new Set(nodes.map((node) => this.getChunkIndex(node)));
    const unloadedIndices = [...chunkIndices].filter((chunkIndex) => !this.chunkLabels[chunkIndex]);
    await Promise.all(
      unloadedIndices.map((chunkIndex) => (this.chunkLoads[chunkIndex] ??= this.loadChunk(chunkIndex))),
    );
  }

  /** Load every chunk. */
  loadAllNodes() {
    const { nodesPerChunk } = this.payload;
    const chunkCount = Math.ceil(this.nodeCount / nodesPerChunk);
    return this.loadNodes(Array.from({ length: chunkCount }, (_, chunkIndex) => chunkIndex * nodesPerChunk));
  }

  /** Load the nodes from the root to `node` and their siblings, and return that path. */
  async loadPathTo(node) {
    const path = [node];
    await this.loadNodes(path);
    while (path.at(-1) > 0) {
      const parent = this.parent[path.at(-1)];
      if (!this.isLoaded(parent)) await this.loadNodes([parent]);
      path.push(parent);
    }
    await this.loadNodes(path.slice(1).flatMap((ancestor) => this.getChildren(ancestor)));
    return path.reverse();
  }

  /** Return the children of `node`. */
  getChildren(node) {
    return Array.from({ length: this.childCount[node] }, (_, childPosition) => this.firstChild[node] + childPosition);
  }

  /** Return the feature that `node` splits on. */
  getSplitFeature(node) {
    return this.payload.features[this.feature[node]];
  }

  /** Return the label of `node` that is called `labelName`, or "" if it has none. */
  getLabel(labelName, node) {
    const { byNode, bySampleCount } = this.chunkLabels[this.getChunkIndex(node)];
    if (bySampleCount[labelName]) return bySampleCount[labelName][this.sampleCount[node]];
    // The labels of a chunk arrive as one string, which is split on first use.
    if (typeof byNode[labelName] === "string") byNode[labelName] = byNode[labelName].split("\n");
    return byNode[labelName]?.[node % this.payload.nodesPerChunk] ?? "";
  }

  /** Return the prediction of `node`, as in "survived 59%". */
  getPredictionLabel(node) {
    return this.getLabel("prediction", node) || this.getLabel("distribution", node);
  }

  /** Return the prediction of `node` if `isLeaf`, and otherwise the name of its split feature. */
  getHeading(node, isLeaf) {
    return isLeaf ? this.getPredictionLabel(node) : this.getSplitFeature(node).name;
  }

  /** Return the unabbreviated condition on the edge into `node`, as in "Age ≤ 6.5". */
  getConditionLabel(node) {
    return this.getLabel("edgePrefix", node) + (this.getLabel("fullEdge", node) || this.getLabel("edge", node));
  }

  /** Return the conditions that hold at `node`. A later condition on a feature replaces those that it narrows. */
  getRuleClauses(node) {
    const path = [];
    for (let child = node; child > 0; child = this.parent[child]) path.push(child);

    const clauses = new Map();
    for (const child of path.reverse()) {
      const parent = this.parent[child];
      const mergedClause = this.getLabel("ruleClause", child);
      if (mergedClause) {
        clauses.set(this.feature[parent], mergedClause);
      } else {
        // A large tree has no merged clauses. A bound then replaces only an earlier bound on the same side.
        const side = this.threshold[parent] < Infinity ? child - this.firstChild[parent] : `#${child}`;
        clauses.set(`${this.feature[parent]} ${side}`, this.getConditionLabel(child));
      }
    }
    return [...clauses.values()];
  }
}
