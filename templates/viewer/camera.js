// Panning and zooming of the diagram. The indented layout has no zoom, and pans by the browser's own scrolling.

const VIEWPORT_MARGIN = 12;
const MIN_SCALE = 0.002;
const MAX_SCALE = 4;
// Below this scale, selecting a node zooms in on it.
const MIN_SELECTION_SCALE = 0.4;
const ZOOM_IN_FACTOR = 1.25;
const ZOOM_OUT_FACTOR = 0.8;

/** The translation and scale of a diagram. */
class Camera {
  /**
   * @param {ExplorerState} state
   * @param {TreeDiagram} diagram
   */
  constructor(state, diagram) {
    this.state = state;
    this.diagram = diagram;
    this.x = 0;
    this.y = 0;
    this.scale = 1;
    // The panel that can cover the bottom of the diagram.
    this.sheet = null;
    // Called whenever the view may have changed.
    this.onPaint = null;
    this.isPaintScheduled = false;
    diagram.stage.addEventListener("scroll", () => {
      if (state.style.isIndented) this.y = -diagram.stage.scrollTop;
      this.schedulePaint();
    });
  }

  /** The size of the diagram's frame. */
  get viewport() {
    const { clientWidth, clientHeight } = this.diagram.stage;
    return { width: clientWidth, height: clientHeight };
  }

  /** The part of the frame that nothing covers, relative to its top left corner. */
  get uncoveredBounds() {
    const { width, height } = this.viewport;
    const frame = this.diagram.stage.getBoundingClientRect();
    const sheet = this.sheet.getBoundingClientRect();
    const bottom = Math.min(sheet.height && sheet.left < frame.right ? sheet.top : Infinity, innerHeight) - frame.top;
    const top = Math.max(-frame.top, 0) + (this.state.style.isIndented ? TABLE_HEADER_HEIGHT : 0);
    // If the page is scrolled away from the diagram, all of it counts.
    const isOnScreen = Math.min(bottom, height) - top > 120;
    return { left: 0, right: width, top: isOnScreen ? top : 0, bottom: isOnScreen ? Math.min(bottom, height) : height };
  }

  /** Set the translation to `x` and `y` pixels, and the `scale`. */
  setTransform(x, y, scale) {
    const { stage, scene } = this.diagram;
    const { isIndented } = this.state.style;
    stage.scrollTop = isIndented ? -y : 0;
    Object.assign(this, isIndented ? { x: 0, y: -stage.scrollTop, scale: 1 } : { x, y, scale });
    scene.setAttribute("transform", isIndented ? "scale(1)" : `translate(${x} ${y}) scale(${scale})`);
    this.schedulePaint();
  }

  /** Return the rectangle of the picture that the frame shows, enlarged by `margin` screen pixels. */
  getVisibleBounds(margin) {
    const { x, y, scale } = this;
    const { width, height } = this.viewport;
    const [left, right] = [-margin, width + margin].map((position) => (position - x) / scale);
    const [top, bottom] = [-margin, height + margin].map((position) => (position - y) / scale);
    return { left, top, right, bottom };
  }

  /** Draw the part of the diagram that is in view. */
  paint() {
    this.isPaintScheduled = false;
    this.diagram.paint(this.getVisibleBounds(CULLING_MARGIN));
    this.onPaint?.();
  }

  /** Paint before the next frame. */
  schedulePaint() {
    if (this.isPaintScheduled) return;
    this.isPaintScheduled = true;
    requestAnimationFrame(() => this.isPaintScheduled && this.paint());
  }

  /** Move the diagram by `dx` and `dy` pixels. */
  panBy(dx, dy) {
    this.setTransform(this.x + dx, this.y + dy, this.scale);
  }

  /** Multiply the scale by `factor`, keeping the viewport point (`x`, `y`) fixed. */
  zoomAround(factor, x, y) {
    if (this.state.style.isIndented) return;
    const ratio = clamp(this.scale * factor, MIN_SCALE, MAX_SCALE) / this.scale;
    this.setTransform(x + (this.x - x) * ratio, y + (this.y - y) * ratio, this.scale * ratio);
  }

  /** Multiply the scale by `factor`, around the current node. */
  zoomBy(factor) {
    const { x, y, box } = this.diagram.findVisibleAncestor(this.state.currentNode) ?? this.findCentralNode();
    this.zoomAround(factor, this.x + (x + box.width / 2) * this.scale, this.y + (y + box.height / 2) * this.scale);
    this.keepNodesInView();
  }

  /** Center the tree in the viewport, scaled down to fit but not below `minScale`. Otherwise, show its root. */
  fitTree(minScale = MIN_SCALE) {
    const { viewport } = this;
    const { size } = this.diagram;
    const root = this.state.visibleNodes[0];
    const widthScale = (viewport.width - 2 * VIEWPORT_MARGIN) / size.width;
    const heightScale = (viewport.height - 2 * VIEWPORT_MARGIN) / size.height;
    const scale = clamp(Math.min(widthScale, heightScale), minScale, 1);

    function computeOffset(viewportLength, treeLength, rootCenter) {
      const scaledLength = treeLength * scale;
      if (scaledLength <= viewportLength - 2 * VIEWPORT_MARGIN + 1) return (viewportLength - scaledLength) / 2;
      const minOffset = viewportLength - VIEWPORT_MARGIN - scaledLength;
      return clamp(viewportLength / 2 - rootCenter * scale, minOffset, VIEWPORT_MARGIN);
    }

    const x = computeOffset(viewport.width, size.width, root.x + root.box.width / 2);
    const y = computeOffset(viewport.height, size.height, root.y + root.box.height / 2);
    this.setTransform(Math.round(x), Math.round(y), scale);
  }

  /** Return the visible node that is nearest to the viewport point (`x`, `y`), by default the center. */
  findCentralNode(x = this.viewport.width / 2, y = this.viewport.height / 2) {
    const point = [(x - this.x) / this.scale, (y - this.y) / this.scale];
    const getDistance = (visibleNode) => {
      const { left, top, right, bottom } = computeBounds([visibleNode]);
      return Math.hypot(point[0] - clamp(point[0], left, right), point[1] - clamp(point[1], top, bottom));
    };
    return this.diagram.preorder.reduce((best, other) => (getDistance(other) < getDistance(best) ? other : best));
  }

  /** Return the node that stands for the view in a link: the current one if it is in view, or else the central one. */
  findFocalNode() {
    const current = this.diagram.findVisibleAncestor(this.state.currentNode);
    const isInView = current && rectanglesOverlap(computeBounds([current]), this.getVisibleBounds(0));
    return (isInView ? current : this.findCentralNode()).node;
  }

  /** Pan by the least distance that shows each of `visibleNodes` in turn. */
  bringIntoView(visibleNodes) {
    const frame = this.uncoveredBounds;
    const margin = this.state.style.isIndented ? 0 : VIEWPORT_MARGIN;
    const { scale } = this;
    let { x, y } = this;
    const computeShift = (start, end, frameStart, frameEnd) => {
      return Math.max(frameStart + margin - start, Math.min(frameEnd - margin - end, 0));
    };
    for (const visibleNode of visibleNodes) {
      const { left, top, right, bottom } = computeBounds([visibleNode]);
      x += computeShift(x + left * scale, x + right * scale, frame.left, frame.right);
      y += computeShift(y + top * scale, y + bottom * scale, frame.top, frame.bottom);
    }
    this.setTransform(x, y, scale);
  }

  /** Show the nearest node if none is in view. */
  avoidEmptyView() {
    const bounds = this.getVisibleBounds(-2 * VIEWPORT_MARGIN);
    const centralNode = this.findCentralNode();
    if (!rectanglesOverlap(computeBounds([centralNode]), bounds)) this.bringIntoView([centralNode]);
  }

  /** Bring `targetNodes`, the selected node and the current node into view, or their nearest visible ancestors. */
  keepNodesInView(targetNodes = []) {
    const { selectedNode, currentNode } = this.state;
    const nodes = [selectedNode, ...targetNodes, selectedNode, currentNode];
    this.bringIntoView(nodes.map((node) => this.diagram.findVisibleAncestor(node)).filter(Boolean));
    this.avoidEmptyView();
    this.paint();
  }

  /** Lay out the diagram for an UpdateEvent, and pan so that its anchor node keeps its position on the screen. */
  redrawDiagram({ anchorNode, resetsCamera }) {
    const { state, diagram } = this;
    const previousNodes = diagram.visibleNodesByIndex;
    const wasIndented = Boolean(diagram.size?.table);
    diagram.layOut();
    if (resetsCamera || wasIndented !== state.style.isIndented) {
      this.fitTree(1);
      return;
    }
    let after = diagram.findVisibleAncestor(anchorNode ?? state.currentNode ?? state.rootNode);
    while (after && !previousNodes.has(after.node)) after = after.parent;
    if (!after) return;
    const getPoint = ({ x, y, crossCenter, depthStart }) => {
      return wasIndented ? [x, y] : toPoint(crossCenter, depthStart, state.style.isHorizontal);
    };
    const [[beforeX, beforeY], [afterX, afterY]] = [getPoint(previousNodes.get(after.node)), getPoint(after)];
    this.panBy((beforeX - afterX) * this.scale, (beforeY - afterY) * this.scale);
  }

  /** Finish an UpdateEvent, once the panels have their new size. */
  settleView({ targetNodes, keepsCamera, showsDiagram }) {
    const { stage } = this.diagram;
    if (showsDiagram) {
      const isCovered = this.sheet.offsetHeight > 0 && this.sheet.offsetLeft < stage.offsetLeft + stage.offsetWidth;
      stage.scrollIntoView({ block: isCovered ? "start" : "nearest" });
      const { x, y } = this.diagram.findVisibleAncestor(this.state.currentNode) ?? this.diagram.preorder[0];
      if (this.scale < MIN_SELECTION_SCALE)
        this.zoomAround(1 / this.scale, this.x + x * this.scale, this.y + y * this.scale);
    }
    if (keepsCamera) this.avoidEmptyView();
    else this.keepNodesInView(targetNodes);
    this.paint();
  }
}
