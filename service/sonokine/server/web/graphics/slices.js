// One slice of a stack of 8-bit images.

/** @import { ImageStack } from "../service/replies.js" */
import { paintCanvas } from "./canvas.js";

/** @typedef {{ horizontal: number, vertical: number, normal: number }} Plane Indices into a stack's `sizes`. */

export const [X_AXIS, Y_AXIS, Z_AXIS] = [0, 1, 2];
/** @type {Plane} */
export const IMAGE_PLANE = { horizontal: X_AXIS, vertical: Y_AXIS, normal: Z_AXIS };

/**
 * Return slice `index` of `plane`. It is transparent at level 0, which is outside the swept space.
 * @param {ImageStack} stack
 * @param {Plane} plane
 * @param {number} index
 */
export function paintSlice({ sizes, values }, { horizontal, vertical, normal }, index) {
  const strides = [1, sizes[X_AXIS], sizes[X_AXIS] * sizes[Y_AXIS]];
  const width = sizes[horizontal];
  return paintCanvas(width, sizes[vertical], (rgba, offset, pixelIndex) => {
    const column = pixelIndex % width;
    const row = (pixelIndex - column) / width;
    const level = values[index * strides[normal] + row * strides[vertical] + column * strides[horizontal]];
    rgba[offset] = rgba[offset + 1] = rgba[offset + 2] = level;
    if (!level) rgba[offset + 3] = 0;
  });
}
