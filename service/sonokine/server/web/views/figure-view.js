// A figure on a canvas, with a plot area that follows the pointer and the keyboard.

/** @import { Point } from "../model/types.js" */
/** @import { Figure } from "../graphics/figure.js" */
import { resetCanvas } from "../graphics/canvas.js";
import { computeLayout, drawFigure } from "../graphics/figure.js";
import { html, useLayoutEffect, useRef } from "../vendor/preact.js";
import { useElementSize } from "./element-size.js";

/**
 * @typedef {object} FigureProps Points are in the axes' units.
 * @property {Figure} figure
 * @property {string} label The figure's accessible name.
 * @property {Point} [cursor]
 * @property {boolean} [capturesTouch] Whether a touch drags. Otherwise it scrolls the page.
 * @property {(point: Point) => void} [onPoint] The pointer has moved, or touched.
 * @property {(point: Point) => void} [onClick]
 * @property {(corners: Point[] | null) => void} [onDrag] Gets null when the drag ends, however it ends.
 * @property {(corners: Point[]) => void} [onDrop] A drag was completed.
 * @property {(event: KeyboardEvent) => void} [onKeyDown]
 * @property {(event: WheelEvent) => void} [onWheel]
 */

const MIN_DRAG_PX = 6; // along each axis; a smaller movement is a click
const PRIMARY_BUTTON = 0;

/** @param {FigureProps} props */
export function FigureView({
  figure,
  label,
  cursor,
  capturesTouch,
  onPoint,
  onClick,
  onDrag,
  onDrop,
  onKeyDown,
  onWheel,
}) {
  const { ref, width, height } = useElementSize();
  const canvasRef = useRef(/** @type {HTMLCanvasElement | null} */ (null));
  const dragStartRef = useRef(/** @type {Point | null} */ (null));
  const layout = computeLayout(figure, width, height);
  const { xScale, yScale } = layout;
  useLayoutEffect(() => {
    if (width && canvasRef.current)
      drawFigure(resetCanvas(canvasRef.current, width, height, devicePixelRatio), figure, layout);
  }, [figure, width, height]);

  /**
   * @param {MouseEvent} event
   * @returns {Point}
   */
  function getPoint({ clientX, clientY }) {
    const { left, top } = /** @type {HTMLElement} */ (ref.current).getBoundingClientRect();
    return [xScale.invert(clientX - left), yScale.invert(clientY - top)];
  }

  /** @param {PointerEvent} event */
  function getDragCorners(event) {
    const start = dragStartRef.current;
    const end = getPoint(event);
    const isDrag =
      start && [xScale, yScale].every((scale, axis) => Math.abs(scale(end[axis]) - scale(start[axis])) >= MIN_DRAG_PX);
    return isDrag ? [start, end] : null;
  }

  function endDrag() {
    dragStartRef.current = null;
    onDrag?.(null);
  }

  /** @param {PointerEvent} event */
  function handlePointerDown(event) {
    onPoint?.(getPoint(event));
    if (!onDrop || event.button !== PRIMARY_BUTTON || (event.pointerType === "touch" && !capturesTouch)) return;
    /** @type {HTMLElement} */ (event.currentTarget).setPointerCapture(event.pointerId);
    dragStartRef.current = getPoint(event);
  }

  /** @param {PointerEvent} event */
  function handlePointerMove(event) {
    onPoint?.(getPoint(event));
    onDrag?.(getDragCorners(event));
  }

  /** @param {PointerEvent} event */
  function handlePointerUp(event) {
    const corners = getDragCorners(event);
    endDrag();
    if (corners) onDrop?.(corners);
  }

  const areaStyle = `left: ${layout.left}px; top: ${layout.top}px; width: ${layout.width}px; height: ${layout.height}px`;
  return html`<div ref=${ref} class="figure">
    <canvas ref=${canvasRef} aria-hidden="true" />
    <div
      class="plot-area ${capturesTouch ? "captures-touch" : ""}"
      style=${areaStyle}
      hidden=${!width}
      role="img"
      aria-label=${label}
      tabindex=${onKeyDown && 0}
      onPointerDown=${handlePointerDown}
      onPointerMove=${handlePointerMove}
      onPointerUp=${handlePointerUp}
      onPointerCancel=${endDrag}
      onClick=${(/** @type {MouseEvent} */ event) => onClick?.(getPoint(event))}
      onKeyDown=${onKeyDown}
      onWheel=${onWheel}
    />
    ${cursor && html`<div class="cursor" style="left: ${xScale(cursor[0])}px; top: ${yScale(cursor[1])}px" />`}
  </div>`;
}
