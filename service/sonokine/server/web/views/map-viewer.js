// A map over its B-mode image, with a readout, on which boxes are drawn; and the controls of its appearance.

/** @import { Job, Point, View } from "../model/types.js" */
/** @import { MapDisplay } from "../graphics/map-figure.js" */
import { clamp } from "../graphics/clamp.js";
import { traceBox } from "../graphics/projection.js";
import { changeView, drawBox } from "../model/actions.js";
import { getNextBoxField, MIN_BOX_SIDE } from "../model/boxes.js";
import { formatFixed, formatMapValue } from "../model/format.js";
import { getFlatIndex, getFrameValues, getLayer, getLayerLabel } from "../model/maps.js";
import { html, useMemo, useState } from "../vendor/preact.js";
import { createArrowHandler, createInputHandler } from "./events.js";
import { FigureView } from "./figure-view.js";

const CURSOR_STEP_COUNT = 64; // arrow key presses across the frame

/**
 * Return the whole sample and line, within the frame, that are nearest to `indices`.
 * @param {MapDisplay} display
 * @param {number[]} indices
 */
function limitIndices({ maps }, indices) {
  return /** @type {Point} */ (indices.map((index, axis) => clamp(Math.floor(index), 0, maps.frameShape[axis] - 1)));
}

/**
 * @param {MapDisplay} display
 * @param {Point} point
 */
function findIndices(display, point) {
  return limitIndices(display, display.projection.getIndices(...point));
}

/**
 * Return the box that includes both `corners`.
 * @param {MapDisplay} display
 * @param {Point[]} corners
 */
function createBox(display, corners) {
  const [first, second] = corners.map((corner) => findIndices(display, corner));
  return first.flatMap((index, axis) => [Math.min(index, second[axis]), Math.max(index, second[axis]) + 1]);
}

/**
 * @param {MapDisplay} display
 * @param {Point} cursor The sample and the line.
 */
function describeCursor({ maps, projection, layer, frameIndex }, [sample, line]) {
  const [x, y] = projection.getPoint(sample, line);
  const position = projection.hasMillimetres
    ? `${formatFixed(y, 1, "mm")} deep, ${formatFixed(x, 1, "mm")} across`
    : `Sample ${sample}, line ${line}`;
  const values = [...new Set([layer, getLayer(maps, "confidence")])].map((shownLayer) => {
    const value = getFrameValues(maps, shownLayer.name, frameIndex)[getFlatIndex(maps, sample, line)];
    return `${shownLayer.title.toLowerCase()} ${formatMapValue(shownLayer, value)}`;
  });
  return `${position}: ${values.join(", ")}`;
}

/** @param {{ job: Job, view: View, display: MapDisplay, isStale: boolean, children?: unknown }} props */
export function MapViewer({ job, view, display, isStale, children }) {
  const { maps, projection } = display;
  const [cursorState, setCursorState] = useState({ maps, indices: /** @type {Point | null} */ (null) });
  const [dragCorners, setDragCorners] = useState(/** @type {Point[] | null} */ (null));
  const cursor = cursorState.maps === maps && !isStale ? cursorState.indices : null;
  const figure = useMemo(() => {
    if (!dragCorners) return display.figure;
    const { colour } = getNextBoxField(job, view);
    const outline = { points: traceBox(projection, createBox(display, dragCorners)), colour };
    return { ...display.figure, outlines: [...(display.figure.outlines ?? []), outline] };
  }, [display, dragCorners]);

  /** @param {Point[]} corners */
  function handleDrop(corners) {
    const box = createBox(display, corners);
    const [top, bottom, left, right] = box;
    if (Math.min(bottom - top, right - left) >= MIN_BOX_SIDE) drawBox(job, box);
  }

  const handleKeyDown = createArrowHandler(([x, y]) => {
    const indices = maps.frameShape.map(
      (size, axis) => (cursor?.[axis] ?? size / 2) + [y, x][axis] * Math.ceil(size / CURSOR_STEP_COUNT),
    );
    setCursorState({ maps, indices: limitIndices(display, indices) });
  });

  const hint = isStale ? "Measure again to read values." : "Point at the image to read its values.";
  return html`<div class="viewer map-viewer">
    <output class="readout">${cursor ? describeCursor(display, cursor) : hint}</output>
    <${FigureView}
      figure=${figure}
      label="${display.layer.title} over the B-mode image. Arrow keys move the cursor."
      cursor=${cursor && projection.getPoint(cursor[0] + 0.5, cursor[1] + 0.5)}
      capturesTouch=${Boolean(view.armedBoxName) && !isStale}
      onPoint=${(/** @type {Point} */ point) => setCursorState({ maps, indices: findIndices(display, point) })}
      onDrag=${setDragCorners}
      onDrop=${isStale ? undefined : handleDrop}
      onKeyDown=${handleKeyDown}
    />
    ${children}
  </div>`;
}

/** @param {{ job: Job, view: View, display: MapDisplay }} props */
export function MapControls({ job, view, display }) {
  const options = display.maps.layers.map(
    (layer) => html`<option value=${layer.name}>${getLayerLabel(layer)}</option>`,
  );
  return html`<section class="card map-controls">
    <label for="${job.name}-map">Map</label>
    <select
      id="${job.name}-map"
      value=${display.layer.name}
      onInput=${createInputHandler(({ value }) => changeView(job, { mapName: value }))}
    >
      ${options}
    </select>
    <label for="${job.name}-opacity">Opacity</label>
    <input
      id="${job.name}-opacity"
      type="range"
      min="0"
      max="1"
      step="0.05"
      value=${view.opacity}
      onInput=${createInputHandler(({ valueAsNumber }) => changeView(job, { opacity: valueAsNumber }))}
    />
    <label class="checkbox">
      <input
        type="checkbox"
        checked=${view.fadesLowConfidence}
        onChange=${createInputHandler(({ checked }) => changeView(job, { fadesLowConfidence: checked }))}
      />
      Grey out low confidence
    </label>
  </section>`;
}
