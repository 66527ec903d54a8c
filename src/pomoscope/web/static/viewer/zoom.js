// Moving and zooming a picture with wheel, drag and pinch, and picking points and boxes on it.

const TAP_PX = 6;
const CLOSEST = 16;

/**
 * `layer` holds the picture inside `stage`. Handlers get positions in the photo's own pixels. `dragOf(element)` may
 * claim a drag that starts on the element, with a handler of (from, to, finished); `from` is null if it came to nothing.
 */
export function zoomable(stage, layer, { onTap, onZoom, dragOf }) {
  const pointers = new Map();
  let [width, height, zoom, left, top] = [1, 1, 1, 0, 0];
  let press = null;

  const scale = () => zoom * Math.min(stage.clientWidth / width, stage.clientHeight / height);
  const inPhoto = ([x, y]) => [(x - left) / scale(), (y - top) / scale()];
  const within = (start, size, room) => (size <= room ? (room - size) / 2 : Math.min(0, Math.max(room - size, start)));

  function place() {
    const [across, down] = [width * scale(), height * scale()];
    [left, top] = [within(left, across, stage.clientWidth), within(top, down, stage.clientHeight)];
    Object.assign(layer.style, { left: `${left}px`, top: `${top}px`, width: `${across}px`, height: `${down}px` });
    onZoom(across);
  }

  function zoomBy(factor, [x, y] = [stage.clientWidth / 2, stage.clientHeight / 2]) {
    const change = Math.min(Math.max(zoom * factor, 1), CLOSEST) / zoom;
    [zoom, left, top] = [zoom * change, x - (x - left) * change, y - (y - top) * change];
    place();
  }

  function pointOf(event) {
    const bounds = stage.getBoundingClientRect();
    return [event.clientX - bounds.left, event.clientY - bounds.top];
  }

  const distance = (a, b) => Math.hypot(a[0] - b[0], a[1] - b[1]);

  stage.onpointerdown = (event) => {
    if (event.button) return;
    stage.setPointerCapture(event.pointerId);
    pointers.set(event.pointerId, pointOf(event));
    press?.drag?.(null, null, true);
    press = pointers.size === 1 ? { start: pointOf(event), drag: dragOf(event.target) } : null;
  };
  stage.onpointermove = (event) => {
    const [before, now] = [pointers.get(event.pointerId), pointOf(event)];
    if (!before) return;
    pointers.set(event.pointerId, now);
    if (press) press.moved ||= distance(press.start, now) > TAP_PX;
    if (press?.drag) return press.drag(inPhoto(press.start), inPhoto(now));
    left += (now[0] - before[0]) / pointers.size;
    top += (now[1] - before[1]) / pointers.size;
    const other = [...pointers.values()].find((point) => point !== now);
    if (other)
      zoomBy(
        distance(now, other) / (distance(before, other) || 1),
        now.map((value, axis) => (value + other[axis]) / 2),
      );
    else place();
  };
  stage.onpointerup = stage.onpointercancel = (event) => {
    pointers.delete(event.pointerId);
    const lifted = event.type === "pointerup";
    press?.drag?.(lifted && press.moved ? inPhoto(press.start) : null, inPhoto(pointOf(event)), true);
    if (press && lifted && !press.moved) onTap(inPhoto(press.start));
    press = null;
  };
  stage.ondblclick = (event) => zoomBy(zoom > 1 ? 0 : 3, pointOf(event));
  const onWheel = (event) => (
    event.preventDefault(),
    zoomBy(Math.exp(-event.deltaY / (event.deltaMode ? 15 : 400)), pointOf(event))
  );
  stage.addEventListener("wheel", onWheel, { passive: false });
  new ResizeObserver(() => stage.isConnected && place()).observe(stage);

  return {
    zoomBy,
    show(result) {
      [width, height, zoom] = [result.width ?? 1, result.height ?? 1, 1];
      place();
    },
  };
}
