// Decode the service's replies.

import { parseNpy, unzipSync } from "../vendor/archives.js";

/** @typedef {{ shape: number[], values: Float32Array }} NumericArray */

/**
 * @typedef {object} ImageStack 8-bit frames, or the slices of a volume.
 * @property {number[]} sizes Fastest axis first.
 * @property {Uint8Array} values
 */

/** @typedef {ImageStack & { voxelMm: number, summary: any }} Volume */

const MAX_SIZES_OFFSET = 1000; // the sizes are among the first lines of a MetaImage or NRRD header
const SIZES_PATTERN = /^(?:DimSize =|sizes:) (.*)$/m;

/** @param {ArrayBuffer} content */
export function decodeJson(content) {
  return JSON.parse(new TextDecoder().decode(content));
}

/**
 * Decode an npz reply of float32 arrays and a JSON `summary`.
 * @param {ArrayBuffer} content
 */
export function decodeNpz(content) {
  const { "summary.npy": summaryMember, ...members } = unzipSync(new Uint8Array(content));
  /** @type {Record<string, NumericArray>} */
  const arrays = {};
  for (const [fileName, member] of Object.entries(members)) {
    const { shape, data } = parseNpy(member.buffer);
    arrays[fileName.replace(/\.npy$/, "")] = { shape, values: /** @type {Float32Array} */ (data) };
  }
  return { arrays, summary: JSON.parse(String(parseNpy(summaryMember.buffer).data)) };
}

/**
 * Decode an uncompressed 8-bit MetaImage or NRRD reply.
 * @param {ArrayBuffer} content
 * @returns {ImageStack}
 */
export function decodeImageStack(content) {
  const headerStart = new TextDecoder().decode(content.slice(0, MAX_SIZES_OFFSET));
  const sizes = findHeaderValue(headerStart, SIZES_PATTERN).split(" ").map(Number);
  return { sizes, values: new Uint8Array(content, content.byteLength - sizes[0] * sizes[1] * sizes[2]) };
}

/**
 * Decode the NRRD reply of /v1/volume.
 * @param {ArrayBuffer} content
 * @returns {Volume}
 */
export function decodeVolume(content) {
  const stack = decodeImageStack(content);
  const header = new TextDecoder().decode(content.slice(0, stack.values.byteOffset));
  const voxelEdgeMm = findHeaderValue(header, /^space directions: \((.*?)\)/m)
    .split(",")
    .map(Number);
  const summary = JSON.parse(findHeaderValue(header, /^summary:=(.*)$/m));
  return { ...stack, voxelMm: Math.hypot(...voxelEdgeMm), summary };
}

/**
 * @param {string} header
 * @param {RegExp} pattern Its first group is the value.
 */
function findHeaderValue(header, pattern) {
  const match = header.match(pattern);
  if (!match) throw new Error(`The reply's header does not match ${pattern}.`);
  return match[1];
}
