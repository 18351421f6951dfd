// The controls that every job has, and constructors of the common kinds.

/** @import { Field } from "../model/types.js" */
import { createIndexParser, parseQuantity } from "../model/parsing.js";

/**
 * @param {string} name
 * @param {string} label
 * @param {string} unit
 * @param {[number, number]} limits
 * @param {string} [placeholder]
 * @returns {Field}
 */
export function createQuantityField(name, label, unit, limits, placeholder) {
  return { name, label, unit, limits, placeholder, parse: parseQuantity };
}

/**
 * @param {string} name
 * @param {string} label
 * @param {string} placeholder
 * @returns {Field}
 */
export function createIndexField(name, label, placeholder) {
  return { name, label, placeholder, parse: createIndexParser(({ length }) => length === 1, "one whole number") };
}

/** @type {Field} */
export const FRAME_RANGE = {
  name: "frame_range",
  label: "Frame range",
  placeholder: "all, or 5-20",
  parse: createIndexParser(
    (indices) => indices.length === 2 && indices[0] <= indices[1],
    "the first and then the last frame, such as 5-20. Frames count from 0",
  ),
};

/** @type {Field} */
export const FRAME_AXIS = {
  name: "frame_axis",
  label: "Frame axis",
  choices: { "": "automatic", 0: "first (0)", 1: "second (1)", 2: "third (2)" },
};

/** @type {Field} */
export const VARIABLE = { name: "variable", label: "Array name", placeholder: "automatic" };

/** @type {Field} */
export const MODEL = { name: "model", label: "Model", placeholder: "the default", describesProbe: true };
