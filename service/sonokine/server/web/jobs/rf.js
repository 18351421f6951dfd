// What the jobs that take RF frames share: their requests, and the facts of their results.

/** @import { FormFields, JobRequest, PostRequest } from "../model/types.js" */
/** @import { MapSet } from "../model/maps.js" */
import { formatFixed, formatRounded } from "../model/format.js";
import { createMapSet } from "../model/maps.js";
import { groupRecordings } from "../model/recordings.js";
import { decodeNpz } from "../service/replies.js";

const GEOMETRY_PARAMETERS = ["sampling_mhz", "pitch_mm", "radius_mm"];

export const MAP_FORMATS = { npz: "NumPy", mat: "MATLAB", nrrd: "NRRD" };
export const PAIR_EXAMPLE = { fileNames: ["pre.npy", "post.npy"], values: { sampling_mhz: "30", pitch_mm: "0.2" } };

/**
 * Return two files as `pre` and `post`, and any other number as `frames`.
 * @param {File[]} files
 * @returns {FormFields}
 */
export function createPairFields(files) {
  const recordings = groupRecordings(files);
  return recordings.length === 2 ? { pre: recordings[0], post: recordings[1] } : { frames: files };
}

/**
 * Request the maps with their B-mode.
 * @param {PostRequest} post
 * @param {JobRequest} request
 * @param {string} statusText
 */
export async function fetchMaps(post, { route, fields }, statusText) {
  return createMapSet(decodeNpz(await post({ route, fields: { ...fields, bmode: "true" } }, statusText)));
}

/** @param {MapSet} maps */
export function describeMeanStrain({ summary }) {
  return `${summary.sector ? "radial" : "axial"} strain ${formatFixed(100 * summary.mean_axial_strain, 2, "%")}`;
}

/**
 * @param {MapSet} maps
 * @param {FormFields} fields
 */
export function describeScale({ summary, spacingMm }, fields) {
  if (!spacingMm) return "unknown, so the image's proportions are a guess";
  const sampleMm = formatRounded(spacingMm[0], "mm");
  const lineSpacing = summary.sector
    ? formatRounded(summary.sector.line_spacing_deg, "°")
    : formatRounded(spacingMm[1], "mm");
  const source = GEOMETRY_PARAMETERS.some((name) => name in fields) ? "the options" : "the file";
  return `${sampleMm} a sample, ${lineSpacing} a line, from ${source}`;
}

/**
 * Return the facts of a result that spans two frames.
 * @param {MapSet} maps
 * @param {FormFields} fields
 */
export function describePair(maps, fields) {
  const { frame_range, frames, model } = maps.summary;
  const framesInFile = frame_range ? `${frame_range.join(" to ")}, the best compression` : frames.join(" and ");
  return {
    Frames: fields.pre ? "the first file to the second" : framesInFile,
    Scale: describeScale(maps, fields),
    Model: model.name,
  };
}

/** @param {MapSet} maps */
export function describeQuality({ summary }) {
  return `Quality ${formatFixed(summary.quality, 2)} of 1.`;
}
