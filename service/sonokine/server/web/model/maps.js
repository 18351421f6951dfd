// The maps of an RF job: their names and units, and the values at a sample and line.

/** @import { NumericArray } from "../service/replies.js" */

/**
 * @typedef {object} MapSet
 * @property {Record<string, NumericArray>} arrays Maps of shape ([frame,] row, column), and their axes.
 * @property {any} summary The reply's `summary`.
 * @property {number[]} frameShape The samples and lines of a frame.
 * @property {number[]} stride The samples and lines from one row and column of a map to the next.
 * @property {number[] | null} spacingMm Of samples and, for a linear probe, of lines; null if it is unknown.
 * @property {Layer[]} layers The maps that can be drawn. The first is the default.
 */

/**
 * @typedef {object} Layer
 * @property {string} name
 * @property {string} title
 * @property {string} unit
 * @property {number} unitFactor From a stored value to `unit`.
 * @property {[number, number]} range Of the colour scale, as stored values.
 * @property {boolean} isLogarithmic
 */

/** @typedef {number[]} Box The top, bottom, left and right of [top:bottom, left:right], in samples and lines. */

/** @type {Record<string, string>} */
const UNITS = { strain: "%", samples: "samples", lines: "lines", mm: "mm", kpa: "kPa" }; // by a name's last word
const DEFAULT_MAP_NAMES = ["modulus_kpa", "relative_modulus", "axial_strain"];

/**
 * @param {string} name
 * @param {[number, number]} range
 * @param {boolean} isSector
 * @returns {Layer}
 */
function createLayer(name, range, isSector) {
  const unit = UNITS[name.split("_").at(-1) ?? ""] ?? "";
  let title = name.replace(`_${unit.toLowerCase() || "_"}`, "").replaceAll("_", " ");
  if (isSector) title = title.replace("axial", "radial").replace("lateral", "tangential");
  return {
    name,
    title: title[0].toUpperCase() + title.slice(1),
    unit,
    unitFactor: unit === "%" ? 100 : 1,
    range,
    isLogarithmic: name.includes("modulus"),
  };
}

/**
 * @param {{ arrays: Record<string, NumericArray>, summary: any }} reply
 * @returns {MapSet}
 */
export function createMapSet({ arrays, summary }) {
  const ranges = summary.cine_colour_range ?? summary.colour_range;
  const names = new Set([...DEFAULT_MAP_NAMES.filter((name) => name in ranges), ...Object.keys(ranges)]);
  const stride = summary.map_stride ?? [1, 1];
  const axes = [arrays.depth_mm, arrays.lateral_mm].filter(Boolean);
  return {
    arrays,
    summary,
    frameShape: summary.frame_shape ?? arrays.confidence.shape,
    stride,
    spacingMm: axes.length ? axes.map(({ values }, axis) => (values[1] - values[0]) / stride[axis]) : null,
    layers: [...names].map((name) => createLayer(name, ranges[name], "sector" in summary)),
  };
}

/**
 * Return the layer `name`, or the default one if there is none of that name.
 * @param {MapSet} maps
 * @param {string} name
 */
export function getLayer({ layers }, name) {
  return layers.find((layer) => layer.name === name) ?? layers[0];
}

/**
 * Return one frame of the map `name`, row by row.
 * @param {MapSet} maps
 * @param {string} name
 * @param {number} frameIndex 0 for a map with no frame axis.
 */
export function getFrameValues({ arrays }, name, frameIndex) {
  const [rowCount, columnCount] = arrays[name].shape.slice(-2);
  const size = rowCount * columnCount;
  return arrays[name].values.subarray(frameIndex * size, (frameIndex + 1) * size);
}

/**
 * Return the index in `getFrameValues` of a sample and line.
 * @param {MapSet} maps
 * @param {number} sample
 * @param {number} line
 */
export function getFlatIndex({ frameShape, stride }, sample, line) {
  const columnCount = Math.ceil(frameShape[1] / stride[1]);
  return Math.floor(sample / stride[0]) * columnCount + Math.floor(line / stride[1]);
}

/**
 * Return the values of the map `name` that cover `box`.
 * @param {MapSet} maps
 * @param {string} name
 * @param {number} frameIndex
 * @param {Box} box
 */
export function getBoxValues(maps, name, frameIndex, [top, bottom, left, right]) {
  const frameValues = getFrameValues(maps, name, frameIndex);
  const values = [];
  for (let sample = top; sample < bottom; sample += maps.stride[0]) {
    for (let line = left; line < right; line += maps.stride[1]) {
      values.push(frameValues[getFlatIndex(maps, sample, line)]);
    }
  }
  return values;
}

/**
 * Return the index of the frame with the most strain, or 0 for maps with no frame axis.
 * @param {MapSet} maps
 * @returns {number}
 */
export function getPeakFrameIndex({ summary }) {
  return "peak_frame" in summary ? summary.frames.indexOf(summary.peak_frame) : 0;
}

/** @param {Layer} layer */
export function getLayerLabel({ title, unit }) {
  return unit ? `${title} (${unit})` : title;
}
