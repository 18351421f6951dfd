// Three orthogonal planes through a volume, with scales in millimetres. Each can be scrolled.

/** @import { Point } from "../model/types.js" */
/** @import { Figure } from "../graphics/figure.js" */
/** @import { Plane } from "../graphics/slices.js" */
/** @import { Volume } from "../service/replies.js" */
import { clamp } from "../graphics/clamp.js";
import { IMAGE_PLANE, paintSlice, X_AXIS, Y_AXIS, Z_AXIS } from "../graphics/slices.js";
import { formatFixed } from "../model/format.js";
import { html, useMemo, useState } from "../vendor/preact.js";
import { createArrowHandler, createInputHandler } from "./events.js";
import { FigureView } from "./figure-view.js";
import { SceneView } from "./scene-view.js";

/** @type {Plane[]} */
const PLANES = [
  IMAGE_PLANE,
  { horizontal: Z_AXIS, vertical: Y_AXIS, normal: X_AXIS },
  { horizontal: X_AXIS, vertical: Z_AXIS, normal: Y_AXIS },
];
// Both are by axis. A plane is named after its normal.
const ESTIMATED_NAMES = {
  axes: ["Lateral", "Depth", "Out of plane"],
  planes: ["Across the sweep", "Parallel to the skin", "Along the image"],
};
const TRACKED_NAMES = { axes: ["x", "y", "z"], planes: ["Plane y–z", "Plane x–z", "Plane x–y"] };

/**
 * @param {object} props
 * @param {Volume} props.volume
 * @param {Plane} props.plane
 * @param {typeof TRACKED_NAMES} props.names
 * @param {number[]} props.position The voxel at which the planes meet.
 * @param {(indicesByAxis: Record<number, number>) => void} props.onMove
 */
function PlaneView({ volume, plane, names, position, onMove }) {
  const { sizes, voxelMm } = volume;
  const { horizontal, vertical, normal } = plane;
  const index = position[normal];
  /** @type {Figure} */
  const figure = useMemo(() => {
    const [xAxis, yAxis] = [horizontal, vertical].map((axis) => ({
      label: `${names.axes[axis]} (mm)`,
      domain: [0, sizes[axis] * voxelMm],
    }));
    return { image: paintSlice(volume, plane, index), xAxis, yAxis };
  }, [volume, index]);
  const getCentreMm = (/** @type {number} */ axis) => (position[axis] + 0.5) * voxelMm;
  const positionText = formatFixed(getCentreMm(normal), 1, "mm");
  const name = names.planes[normal];

  /** @param {WheelEvent} event */
  function handleWheel(event) {
    if (event.ctrlKey) return; // the browser's zoom
    event.preventDefault();
    onMove({ [normal]: index + Math.sign(event.deltaY) });
  }
  return html`<div class="viewer">
    <div class="readout">${name}, at ${positionText}</div>
    <${FigureView}
      figure=${figure}
      label="${name}. Arrow keys scroll through the slices."
      cursor=${[horizontal, vertical].map(getCentreMm)}
      onClick=${(/** @type {Point} */ [x, y]) => onMove({ [horizontal]: x / voxelMm, [vertical]: y / voxelMm })}
      onKeyDown=${createArrowHandler(([x, y]) => onMove({ [normal]: index + x + y }))}
      onWheel=${handleWheel}
    />
    <div class="player">
      <input
        type="range"
        aria-label=${name}
        aria-valuetext=${positionText}
        max=${sizes[normal] - 1}
        value=${index}
        onInput=${createInputHandler(({ valueAsNumber }) => onMove({ [normal]: valueAsNumber }))}
      />
    </div>
  </div>`;
}

/**
 * @param {Volume} volume
 * @param {number[]} position
 */
function createPlaneRectangles(volume, position) {
  const { sizes, voxelMm } = volume;
  const createEdge = (/** @type {number} */ axis, voxelCount = sizes[axis]) =>
    [0, 0, 0].with(axis, voxelCount * voxelMm);
  return PLANES.map((plane) => ({
    origin: createEdge(plane.normal, position[plane.normal] + 0.5),
    topEdge: createEdge(plane.horizontal),
    leftEdge: createEdge(plane.vertical),
    image: paintSlice(volume, plane, position[plane.normal]),
  }));
}

/** @param {{ volume: Volume, isTracked: boolean }} props A tracked volume is also shown in 3D. */
export function VolumeView({ volume, isTracked }) {
  const centre = useMemo(() => volume.sizes.map((size) => Math.floor(size / 2)), [volume]);
  const [selection, setSelection] = useState({ volume, position: centre });
  const position = selection.volume === volume ? selection.position : centre;
  const rectangles = useMemo(() => (isTracked ? createPlaneRectangles(volume, position) : null), [position]);

  /** @param {Record<number, number>} indicesByAxis */
  function movePlanes(indicesByAxis) {
    const moveAxis = (/** @type {number} */ index, /** @type {number} */ axis) =>
      clamp(Math.floor(indicesByAxis[axis] ?? index), 0, volume.sizes[axis] - 1);
    setSelection({ volume, position: position.map(moveAxis) });
  }
  const props = { volume, position, names: isTracked ? TRACKED_NAMES : ESTIMATED_NAMES, onMove: movePlanes };
  return html`<div class="tiles planes">
    ${PLANES.map((plane) => html`<${PlaneView} plane=${plane} ...${props} />`)}
    ${rectangles && html`<${SceneView} title="The planes in 3D" rectangles=${rectangles} />`}
  </div>`;
}
