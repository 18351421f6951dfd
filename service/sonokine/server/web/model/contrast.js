// The contrast between two boxes on a map.

/** @import { CheckedBox } from "./boxes.js" */
/** @import { Box, Layer, MapSet } from "./maps.js" */
import { mean, median } from "../vendor/d3.js";
import { selectUsableBoxes } from "./boxes.js";
import { formatFixed, formatMapValue } from "./format.js";
import { getBoxValues } from "./maps.js";

/** @param {number[]} values */
function computeMoments(values) {
  const average = mean(values) ?? NaN;
  return { average, variance: mean(values, (value) => (value - average) ** 2) ?? NaN };
}

/**
 * @param {number} ratio
 * @param {number} decimalCount
 */
function formatRatio(ratio, decimalCount) {
  return Number.isFinite(ratio) ? formatFixed(ratio, decimalCount) : "undefined";
}

/**
 * Compare `layer` in two boxes, as the API's `cnr`, `strain_ratio` and `modulus_ratio` do. Those are for one map only,
 * and each new box would need the recording to be uploaded and measured again.
 * @param {MapSet} maps
 * @param {Layer} layer
 * @param {Box[]} boxes The target and the background.
 */
function compareBoxes(maps, layer, boxes) {
  const values = boxes.map((box) => getBoxValues(maps, layer.name, 0, box));
  const [target, background] = values.map(computeMoments);
  const cnr = Math.sqrt((2 * (target.average - background.average) ** 2) / (target.variance + background.variance));
  const levels = layer.isLogarithmic ? values.map((list) => median(list) ?? NaN) : [target.average, background.average];
  const [targetText, backgroundText] = levels.map((level) => formatMapValue(layer, level));
  return [
    `${layer.title}: CNR ${formatRatio(cnr, 1)}, ratio ${formatRatio(levels[0] / levels[1], 2)}`,
    `${layer.isLogarithmic ? "Medians" : "Means"}: target ${targetText}, background ${backgroundText}`,
  ];
}

/**
 * Return lines of text on the contrast of `layer`, and on that of axial strain, which data downloads hold. There are
 * none unless both boxes are usable.
 * @param {MapSet} maps
 * @param {Layer} layer
 * @param {CheckedBox[]} checkedBoxes The target and the background.
 */
export function describeContrast(maps, layer, checkedBoxes) {
  const boxes = selectUsableBoxes(checkedBoxes).map(({ box }) => box);
  if (boxes.length < checkedBoxes.length) return [];
  const axialLayers = maps.layers.filter((other) => other.name === "axial_strain" && other !== layer);
  return [...compareBoxes(maps, layer, boxes), ...axialLayers.map((other) => compareBoxes(maps, other, boxes)[0])];
}
