// Pointer, touch and wheel input for cards. An unmodified wheel event scrolls the page instead.

// In pixels. A shorter movement is a click.
const MIN_DRAG_DISTANCE = 4;

/** Make drags on `element` pan `camera`, and pinches and Ctrl+wheel zoom it. */
function addGestureListeners(element, camera) {
  const positionsByPointerId = new Map();
  let hasMoved = false;

  function getLocalPosition({ clientX, clientY }) {
    const { left, top } = element.getBoundingClientRect();
    return { x: clientX - left, y: clientY - top };
  }

  // The midpoint of the first two pointers and the distance between them, which is 1 for a single pointer.
  function measureGesture() {
    const [first, second = first] = positionsByPointerId.values();
    const distance = Math.hypot(first.x - second.x, first.y - second.y) || 1;
    return { x: (first.x + second.x) / 2, y: (first.y + second.y) / 2, distance };
  }

  function addPointer(event) {
    hasMoved = false;
    const isPrimaryButton = event.button === 0;
    if (isPrimaryButton && !camera.state.style.isIndented)
      positionsByPointerId.set(event.pointerId, getLocalPosition(event));
  }

  function removePointer(event) {
    if (positionsByPointerId.delete(event.pointerId) && !positionsByPointerId.size) camera.avoidEmptyView();
  }

  function handlePointerMove(event) {
    if (!event.buttons) removePointer(event);
    const previousPosition = positionsByPointerId.get(event.pointerId);
    if (!previousPosition) return;
    const position = getLocalPosition(event);
    if (!element.hasPointerCapture(event.pointerId)) {
      if (Math.hypot(position.x - previousPosition.x, position.y - previousPosition.y) < MIN_DRAG_DISTANCE) return;
      // A captured pointer does not click a node when it is released.
      element.setPointerCapture(event.pointerId);
    }
    hasMoved = true;
    const before = measureGesture();
    positionsByPointerId.set(event.pointerId, position);
    const after = measureGesture();
    camera.panBy(after.x - before.x, after.y - before.y);
    camera.zoomAround(after.distance / before.distance, after.x, after.y);
  }

  function preventPagePinch(event) {
    if (event.touches.length > 1 && event.cancelable && !camera.state.style.isIndented) event.preventDefault();
  }

  function handleWheel(event) {
    if ((!event.ctrlKey && !event.metaKey) || camera.state.style.isIndented) return;
    event.preventDefault();
    const { x, y } = getLocalPosition(event);
    camera.zoomAround(Math.exp(-clamp(event.deltaY, -40, 40) / 150), x, y);
    camera.avoidEmptyView();
  }

  // The cards of an overview have no elements of their own.
  function handleClick(event) {
    const { x, y } = getLocalPosition(event);
    if (camera.diagram.isOverview && !hasMoved) camera.state.selectNode(camera.findCentralNode(x, y).node);
  }

  element.addEventListener("click", handleClick);
  element.addEventListener("pointerdown", addPointer);
  element.addEventListener("pointerup", removePointer);
  element.addEventListener("pointercancel", removePointer);
  element.addEventListener("pointermove", handlePointerMove);
  element.addEventListener("touchmove", preventPagePinch, { passive: false });
  element.addEventListener("wheel", handleWheel, { passive: false });
}
