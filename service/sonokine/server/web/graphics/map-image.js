// A map in colour over its B-mode image.

/** @import { View } from "../model/types.js" */
/** @import { Layer, MapSet } from "../model/maps.js" */
/** @import { Projection } from "./projection.js" */
import { MIN_CONFIDENCE } from "../model/boxes.js";
import { getFlatIndex, getFrameValues } from "../model/maps.js";
import { interpolateViridis, range, scaleLinear } from "../vendor/d3.js";
import { paintCanvas } from "./canvas.js";
import { clamp } from "./clamp.js";

/** @typedef {{ width: number, height: number, indices: Int32Array }} PixelGrid Each pixel's index in a map. */

const IMAGE_SIDE_PX = 720;
const OUTSIDE_INDEX = -1;
const MAX_LEVEL = 255;
const BMODE_RANGE_DB = 50;
const FULL_COLOUR_CONFIDENCE = 0.6;
const LOW_CONFIDENCE_GREY = 150;
const PALETTE = range(MAX_LEVEL + 1).map((level) => Uint8Array.fromHex(interpolateViridis(level / MAX_LEVEL).slice(1)));

/**
 * @param {MapSet} maps
 * @param {Projection} projection
 * @returns {PixelGrid}
 */
export function createPixelGrid(maps, { xAxis, yAxis, aspectRatio, getIndices }) {
  const [sampleCount, lineCount] = maps.frameShape;
  const width = Math.round(IMAGE_SIDE_PX / Math.max(1, aspectRatio));
  const height = Math.round(width * aspectRatio);
  const xs = range(0.5, width).map(scaleLinear([0, width], xAxis.domain));
  const ys = range(0.5, height).map(scaleLinear([0, height], yAxis.domain));
  const indices = new Int32Array(width * height).map((_, pixelIndex) => {
    const [sample, line] = getIndices(xs[pixelIndex % width], ys[Math.floor(pixelIndex / width)]);
    const isInside = sample >= 0 && sample < sampleCount && line >= 0 && line < lineCount;
    return isInside ? getFlatIndex(maps, sample, line) : OUTSIDE_INDEX;
  });
  return { width, height, indices };
}

/**
 * @param {MapSet} maps
 * @param {PixelGrid} grid
 * @param {Layer} layer
 * @param {number} frameIndex
 * @param {View} view
 */
export function paintMap(maps, { width, height, indices }, layer, frameIndex, { opacity, fadesLowConfidence }) {
  const [values, confidence, bmodeDb] = [layer.name, "confidence", "bmode_db"].map((name) =>
    getFrameValues(maps, name, frameIndex),
  );
  const transformValue = layer.isLogarithmic ? Math.log : Number;
  const [lower, upper] = layer.range.map((limit) => transformValue(limit));
  const isFaded = fadesLowConfidence && layer.name !== "confidence";
  return paintCanvas(width, height, (rgba, offset, pixelIndex) => {
    const index = indices[pixelIndex];
    if (index === OUTSIDE_INDEX) {
      rgba[offset + 3] = 0;
      return;
    }
    const colour = PALETTE[Math.round(MAX_LEVEL * getFraction(transformValue(values[index]), lower, upper))];
    const saturation = isFaded ? getFraction(confidence[index], MIN_CONFIDENCE, FULL_COLOUR_CONFIDENCE) : 1;
    const bmodeLevel = MAX_LEVEL * (1 + bmodeDb[index] / BMODE_RANGE_DB);
    for (let channel = 0; channel < colour.length; channel++) {
      const mapLevel = LOW_CONFIDENCE_GREY + saturation * (colour[channel] - LOW_CONFIDENCE_GREY);
      rgba[offset + channel] = bmodeLevel + opacity * (mapLevel - bmodeLevel);
    }
  });
}

/**
 * @param {number} value
 * @param {number} lower
 * @param {number} upper
 */
function getFraction(value, lower, upper) {
  return clamp((value - lower) / (upper - lower), 0, 1) || 0;
}
