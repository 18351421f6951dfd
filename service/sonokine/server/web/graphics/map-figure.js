// The figure of an RF job's result, as the view settings select it.

/** @import { Job, JobState } from "../model/types.js" */
/** @import { MapSet } from "../model/maps.js" */
/** @import { Figure } from "./figure.js" */
/** @import { PixelGrid } from "./map-image.js" */
import { checkBoxes } from "../model/boxes.js";
import { getLayer, getLayerLabel, getPeakFrameIndex } from "../model/maps.js";
import { createPixelGrid, paintMap } from "./map-image.js";
import { createProjection, traceBox } from "./projection.js";

/** @typedef {ReturnType<typeof createMapDisplay>} MapDisplay */

/** @type {WeakMap<MapSet, PixelGrid>} */
const pixelGrids = new WeakMap();

/**
 * Return everything that is on screen for the result in `state`.
 * @param {Job} job
 * @param {JobState} state
 */
export function createMapDisplay(job, { result, view }) {
  const maps = /** @type {MapSet} */ (result?.data);
  const projection = createProjection(maps);
  const grid = pixelGrids.get(maps) ?? createPixelGrid(maps, projection);
  pixelGrids.set(maps, grid);
  const layer = getLayer(maps, view.mapName);
  const frameIndex = view.frameIndex ?? getPeakFrameIndex(maps);
  const boxes = checkBoxes(maps, job.boxFields ?? [], view.boxes);
  /** @type {Figure} */
  const figure = {
    image: paintMap(maps, grid, layer, frameIndex, view),
    xAxis: projection.xAxis,
    yAxis: projection.yAxis,
    aspectRatio: projection.aspectRatio,
    outlines: boxes.flatMap(({ field, box }) =>
      box ? { points: traceBox(projection, box), colour: field.colour, label: field.label } : [],
    ),
    colourBar: {
      label: getLayerLabel(layer),
      domain: layer.range.map((limit) => limit * layer.unitFactor),
      isLogarithmic: layer.isLogarithmic,
    },
  };
  return { maps, projection, layer, frameIndex, boxes, figure };
}
