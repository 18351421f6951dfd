// The result of the sweep job: the frames, their positions in 3D, the curve of the motion, and the volume.

/** @import { Job } from "../model/types.js" */
/** @import { Rectangle } from "../graphics/scene.js" */
/** @import { SweepData } from "../jobs/sweep.js" */
/** @import { Plot } from "./chart.js" */
/** @import { ViewProps } from "./result-panel.js" */
import { IMAGE_PLANE, paintSlice } from "../graphics/slices.js";
import { changeView } from "../model/actions.js";
import { formatFixed } from "../model/format.js";
import { extent, range } from "../vendor/d3.js";
import { html, useMemo } from "../vendor/preact.js";
import { Chart, CURVE_COLOUR } from "./chart.js";
import { FigureView } from "./figure-view.js";
import { Player } from "./player.js";
import { SceneView } from "./scene-view.js";
import { VolumeView } from "./volume-view.js";

/** @typedef {NonNullable<SweepData["motion"]>} Motion */

const LOW_CONFIDENCE = 0.3; // as in the API's warning
const LOW_CONFIDENCE_COLOUR = "#ff5d5d";
const OUTLINE_COUNT = 16;

/**
 * @param {Motion} motion
 * @returns {Plot}
 */
function createPlot({ trajectory, isSlide }) {
  const values = /** @type {number[]} */ (isSlide ? trajectory.travel_mm : trajectory.angle_deg);
  const interval = /** @type {number[]} */ (isSlide ? trajectory.travel_interval_mm : trajectory.extent_interval_deg);
  const [min = 0, max = 0] = extent(values);
  const isUncertain = (/** @type {number} */ step) => trajectory.confidence[step] < LOW_CONFIDENCE;
  return {
    xLabel: "Frame",
    yLabel: isSlide ? "Travel (mm)" : "Angle (°)",
    xValues: trajectory.frames,
    curves: [
      { colour: CURVE_COLOUR, values },
      {
        colour: LOW_CONFIDENCE_COLOUR,
        values: values.map((value, index) => (isUncertain(index - 1) || isUncertain(index) ? value : null)),
      },
    ],
    interval: [Math.min, Math.max].map((select) =>
      values.map((value) => select(...interval.map((bound) => (value * bound) / (max - min || 1)))),
    ),
  };
}

/**
 * Return the outlines of evenly spaced frames, and the image of frame `frameIndex`.
 * @param {Motion} motion
 * @param {number} frameIndex
 * @returns {Rectangle[]}
 */
function createFrameRectangles({ trajectory, frames }, frameIndex) {
  const { poses, region_mm } = trajectory;
  const [depthMm, widthMm] = region_mm;
  /** @param {number} index */
  function createRectangle(index) {
    const getColumn = (/** @type {number} */ column, scale = 1) =>
      range(3).map((row) => scale * poses[index][row][column]);
    return { origin: getColumn(3), topEdge: getColumn(0, widthMm), leftEdge: getColumn(1, depthMm) };
  }
  const outlineIndices = range(OUTLINE_COUNT).map((step) =>
    Math.round((step * (poses.length - 1)) / (OUTLINE_COUNT - 1)),
  );
  return [
    ...[...new Set(outlineIndices)].map(createRectangle),
    { ...createRectangle(frameIndex), image: paintSlice(frames, IMAGE_PLANE, frameIndex) },
  ];
}

/** @param {{ job: Job, motion: Motion, frameIndex: number, isStale: boolean, isVisible: boolean }} props */
function MotionView({ job, motion, frameIndex, isStale, isVisible }) {
  const { trajectory, frames } = motion;
  const [depthMm, widthMm] = trajectory.region_mm;
  const plot = useMemo(() => createPlot(motion), [motion]);
  const rectangles = useMemo(() => createFrameRectangles(motion, frameIndex), [motion, frameIndex]);
  const figure = useMemo(
    () => ({
      image: paintSlice(frames, IMAGE_PLANE, frameIndex),
      xAxis: { label: "Lateral (mm)", domain: [0, widthMm] },
      yAxis: { label: "Depth (mm)", domain: [0, depthMm] },
    }),
    [motion, frameIndex],
  );
  const selectFrame = (/** @type {number} */ index) => changeView(job, { frameIndex: index });
  const angle = formatFixed(trajectory.angle_deg[frameIndex], 1, "°");
  const travel = formatFixed(trajectory.travel_mm[frameIndex], 1, "mm");
  return html`<div class="tiles">
    <div class="viewer">
      <div class="readout">${isStale ? "Measure again to read values." : `Angle ${angle}, travel ${travel}`}</div>
      <${FigureView} figure=${figure} label="The selected frame" />
      <${Player} frames=${trajectory.frames} frameIndex=${frameIndex} isVisible=${isVisible} onSelect=${selectFrame} />
    </div>
    <${SceneView} title="The frames in 3D" rectangles=${rectangles} />
    <div class="viewer">
      <div class="readout">Shaded: 90 % interval. Red: low confidence.</div>
      <${Chart} plot=${plot} selectedIndex=${frameIndex} onSelect=${selectFrame} />
    </div>
  </div>`;
}

/** @param {ViewProps<SweepData>} props */
export function SweepView({ job, state, data: { motion, volume }, isStale, isVisible }) {
  const frameIndex = state.view.frameIndex ?? Math.floor(motion?.trajectory.frames.length / 2);
  return html`${
    motion &&
    html`<${MotionView}
      job=${job}
      motion=${motion}
      frameIndex=${frameIndex}
      isStale=${isStale}
      isVisible=${isVisible}
    />`
  }
  ${volume && html`<${VolumeView} volume=${volume} isTracked=${!motion} />`}`;
}
