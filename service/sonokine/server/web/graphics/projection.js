// Where each sample and line of an RF frame is drawn: on a rectangle, or on a sector.

/** @import { Point } from "../model/types.js" */
/** @import { Box, MapSet } from "../model/maps.js" */
/** @import { Axis } from "./figure.js" */
import { extent, range } from "../vendor/d3.js";
import { clamp } from "./clamp.js";

/**
 * @typedef {object} Transform Indices are fractional: sample i spans i to i + 1.
 * @property {(sample: number, line: number) => Point} getPoint
 * @property {(x: number, y: number) => Point} getIndices The sample and the line; they may lie outside the frame.
 */

/** @typedef {Transform & { xAxis: Axis, yAxis: Axis, aspectRatio: number, hasMillimetres: boolean }} Projection */

const ASPECT_RATIO_RANGE = [0.1, 4]; // a frame beyond this is stretched, so that it stays legible
const ARC_SEGMENT_COUNT = 32;

/**
 * @param {number} sampleSpacing
 * @param {number} lineSpacing
 * @returns {Transform}
 */
function createLinearTransform(sampleSpacing, lineSpacing) {
  return {
    getPoint: (sample, line) => [line * lineSpacing, sample * sampleSpacing],
    getIndices: (x, y) => [y / sampleSpacing, x / lineSpacing],
  };
}

/**
 * The origin is the centre of the probe's surface.
 * @param {number} sampleMm
 * @param {number} lineCount
 * @param {{ radius_mm: number, line_spacing_deg: number }} sector
 * @returns {Transform}
 */
function createSectorTransform(sampleMm, lineCount, { radius_mm: radiusMm, line_spacing_deg: lineSpacingDeg }) {
  const lineRad = (lineSpacingDeg * Math.PI) / 180;
  return {
    getPoint(sample, line) {
      const angleRad = (line - lineCount / 2) * lineRad;
      const distanceMm = radiusMm + sample * sampleMm;
      return [distanceMm * Math.sin(angleRad), distanceMm * Math.cos(angleRad) - radiusMm];
    },
    getIndices: (x, y) => [
      (Math.hypot(x, y + radiusMm) - radiusMm) / sampleMm,
      Math.atan2(x, y + radiusMm) / lineRad + lineCount / 2,
    ],
  };
}

/**
 * Return the closed outline of `box`, from its top left corner.
 * @param {Transform} transform
 * @param {Box} box
 */
export function traceBox({ getPoint }, [top, bottom, left, right]) {
  const lines = range(ARC_SEGMENT_COUNT + 1).map((step) => left + ((right - left) * step) / ARC_SEGMENT_COUNT);
  const topEdge = lines.map((line) => getPoint(top, line));
  return [...topEdge, ...lines.toReversed().map((line) => getPoint(bottom, line)), topEdge[0]];
}

/**
 * @param {MapSet} maps
 * @returns {Projection}
 */
export function createProjection({ summary, frameShape: [sampleCount, lineCount], spacingMm }) {
  const [sampleSpacing, lineSpacing] = spacingMm ?? [1, 1];
  const transform = summary.sector
    ? createSectorTransform(sampleSpacing, lineCount, summary.sector)
    : createLinearTransform(sampleSpacing, lineSpacing);
  const outline = traceBox(transform, [0, sampleCount, 0, lineCount]);
  const [xDomain, yDomain] = [0, 1].map((axis) => extent(outline, (point) => point[axis]).map(Number));
  return {
    ...transform,
    xAxis: { label: `Lateral (${spacingMm ? "mm" : "lines"})`, domain: xDomain },
    yAxis: { label: `Depth (${spacingMm ? "mm" : "samples"})`, domain: yDomain },
    aspectRatio: clamp(summary.depth_over_width, ASPECT_RATIO_RANGE[0], ASPECT_RATIO_RANGE[1]),
    hasMillimetres: spacingMm !== null,
  };
}
