// Convert typed text to the API's syntax, or refuse it in plain words.

/** @import { Field, FormFields, PageError, Values } from "./types.js" */

/**
 * For each field unit, the factor from each unit that may be typed.
 * @type {Record<string, Record<string, number>>}
 */
const UNIT_FACTORS = {
  mm: { mm: 1, cm: 10, m: 1000, um: 1e-3, µm: 1e-3, μm: 1e-3 }, // the micro sign, and the Greek letter
  MHz: { mhz: 1, khz: 1e-3, hz: 1e-6 },
  Hz: { hz: 1, fps: 1, khz: 1000 },
  "°": { "°": 1, deg: 1, degrees: 1, rad: 180 / Math.PI },
  kPa: { kpa: 1, pa: 1e-3, mpa: 1000 },
  "m/s": { "m/s": 1 },
  s: { s: 1, ms: 1e-3 },
  weeks: { w: 1, week: 1, weeks: 1, day: 1 / 7, days: 1 / 7 },
};
const QUANTITY_PATTERN = /^(?<number>[+-]?(?:\d+[.,]?\d*|[.,]\d+)(?:e[+-]?\d+)?)\s*(?<unit>[^\d\s.,]*)$/i;
const THOUSANDS_PATTERN = /^[+-]?[1-9]\d{0,2},\d{3}$/;
const LIST_SEPARATOR_PATTERN = /\s*[,;:x×]\s*|\s+/;
const RANGE_SEPARATOR_PATTERN = /(?<=\d)\s*(?:[-–—]|\.\.|to)\s*(?=\d)/g;
// A comma separates two sizes only where it cannot be a decimal comma.
const SIZE_SEPARATOR_PATTERN = /\s*[;x×]\s*|,?\s+(?=[\d.])|(?<=\.\d+),|,(?=\d+\.)/;
const MAX_DEPTH_CM = 24; // the deepest usual preset; few presets are as shallow as this in millimetres
const SIGNIFICANT_DIGITS = 15; // removes the rounding error of a change of unit

/** The text of a field is unusable. */
export class ParseError extends Error {
  /**
   * @param {string} message
   * @param {string[]} [suggestions] Texts that may replace the field's.
   */
  constructor(message, suggestions) {
    super(message);
    this.suggestions = suggestions;
  }
}

/**
 * @param {string} number
 * @param {string} [unit]
 */
export function appendUnit(number, unit = "") {
  return unit === "°" ? `${number}°` : `${number} ${unit}`.trim();
}

/**
 * @param {number} value
 * @param {Field} field
 */
function checkLimits(value, { limits, unit }) {
  if (limits && !(value >= limits[0] && value <= limits[1])) {
    const range = `${limits[0]} to ${appendUnit(String(limits[1]), unit)}`;
    throw new ParseError(`${appendUnit(String(value), unit)} is out of range. Enter ${range}.`);
  }
}

/**
 * Parse a number with a decimal point or comma, and with an optional unit: "0,15", "40 mm", "4 cm".
 * @param {string} text
 * @param {Field} field
 */
export function parseQuantity(text, field) {
  const { number, unit } = text.replace("−", "-").match(QUANTITY_PATTERN)?.groups ?? {};
  if (!number) throw new ParseError(`Enter one number${field.unit ? `, in ${field.unit}` : ""}.`);
  if (THOUSANDS_PATTERN.test(number)) {
    const suggestions = ["", "."].map((separator) => text.replace(",", separator));
    throw new ParseError("That comma could mark thousands or decimals. Which do you mean?", suggestions);
  }
  const factor = unit ? UNIT_FACTORS[field.unit ?? ""]?.[unit.toLowerCase()] : 1;
  if (typeof factor !== "number") throw new ParseError(`“${unit}” is not a unit of this field. Use ${field.unit}.`);
  const value = Number((Number(number.replace(",", ".")) * factor).toPrecision(SIGNIFICANT_DIGITS));
  checkLimits(value, field);
  return String(value);
}

/**
 * Parse an image's depth. Scanners show it in centimetres, so a small number with no unit is questioned.
 * @param {string} text
 * @param {Field} field
 */
export function parseDepth(text, field) {
  const value = Number(text.replace(",", "."));
  if (value > 0 && value <= MAX_DEPTH_CM) {
    throw new ParseError(`${value} mm is very shallow. Is that centimetres?`, [`${text} cm`, `${text} mm`]);
  }
  return parseQuantity(text, field);
}

/**
 * Parse one size, or a height and a width: "0,15", "0.1 × 0.2 mm". A unit at the end applies to both.
 * @param {string} text
 * @param {Field} field
 */
export function parsePixelSize(text, field) {
  const parts = text.split(SIZE_SEPARATOR_PATTERN);
  if (parts.length > 2) throw new ParseError("Enter one size, or a height and a width, such as 0.1 × 0.2.");
  const lastUnit = text.match(/[^\d\s.,]*$/)?.[0];
  const sizes = parts.map((part) => parseQuantity(/\d$/.test(part) ? `${part}${lastUnit}` : part, field));
  return sizes.join(", "); // the API refuses "1,2" as ambiguous
}

/**
 * Return the whole numbers in `text`, or null if it holds anything else.
 * @param {string} text
 */
export function splitIndices(text) {
  const parts = text.trim().replace(RANGE_SEPARATOR_PATTERN, ",").split(LIST_SEPARATOR_PATTERN);
  return parts.every((part) => /^\d+$/.test(part)) ? parts.map(Number) : null;
}

/**
 * Return a parser of whole numbers, such as "5-20" or "2048 × 256".
 * @param {(indices: number[]) => boolean} isValid
 * @param {string} expected What to enter instead.
 * @returns {(text: string) => string}
 */
export function createIndexParser(isValid, expected) {
  return (text) => {
    const indices = splitIndices(text);
    if (!indices || !isValid(indices)) throw new ParseError(`Enter ${expected}.`);
    return indices.join(",");
  };
}

/**
 * Return the API's name for `field`.
 * @param {Field} field
 */
export function getParameter(field) {
  return field.parameter ?? field.name;
}

/**
 * Convert the `values` of `fields` to a request's fields.
 * @param {Field[]} fields
 * @param {Values} values
 */
export function parseValues(fields, values) {
  /** @type {FormFields} */
  const formFields = {};
  /** @type {PageError[]} */
  const errors = [];
  for (const field of fields) {
    const value = values[field.name];
    const content = typeof value === "string" ? value.trim() : value;
    if (!content) continue;
    try {
      formFields[getParameter(field)] =
        field.parse && typeof content === "string" ? field.parse(content, field) : content;
    } catch (error) {
      if (!(error instanceof ParseError)) throw error;
      errors.push({ target: field.name, message: error.message, suggestions: error.suggestions });
    }
  }
  return { formFields, errors };
}
