// Numbers as text.

/** @import { Layer } from "./maps.js" */
import { appendUnit } from "./parsing.js";

/**
 * Return `value` with a fixed number of decimals, and never as a negative zero.
 * @param {number} value
 * @param {number} decimalCount
 * @param {string} [unit]
 */
export function formatFixed(value, decimalCount, unit) {
  return appendUnit(Number(value.toFixed(decimalCount)).toFixed(decimalCount), unit);
}

/**
 * Return `value` with up to three significant digits.
 * @param {number} value
 * @param {string} [unit]
 */
export function formatRounded(value, unit) {
  return appendUnit(String(Number(value.toPrecision(3))), unit);
}

/**
 * @param {number[]} bounds
 * @param {string} unit
 */
export function formatInterval([lower, upper], unit) {
  return `${formatFixed(lower, 1)} to ${formatFixed(upper, 1, unit)}`;
}

/**
 * @param {number} value
 * @param {number[]} interval
 * @param {string} unit
 */
export function formatEstimate(value, interval, unit) {
  return `${formatFixed(value, 1, unit)} (90 % interval ${formatInterval(interval, unit)})`;
}

/**
 * @param {Layer} layer
 * @param {number} storedValue
 */
export function formatMapValue({ unit, unitFactor }, storedValue) {
  return formatFixed(storedValue * unitFactor, 2, unit);
}

/**
 * Return the first and last of the `frames` that were used, and their count.
 * @param {number[]} frames
 */
export function formatFrames(frames) {
  return `${frames[0]} to ${frames.at(-1)} (${frames.length} used)`;
}
