// Restate the service's errors and warnings in the page's own labels, and select the control that each error concerns.

/** @import { Field, PageError } from "./types.js" */
import { ServiceError } from "../service/client.js";
import { getParameter } from "./parsing.js";
import { describeFiles } from "./recordings.js";

/** Where an error is shown if no field is at fault. */
export const ERROR_TARGETS = { files: "files", apiKey: "api_key", banner: "banner" };

const INPUT_ERROR_STATUSES = [413, 415, 422];
const VALIDATOR_MESSAGE_PATTERN = /^\w+: /;
// A one-word name may also be ordinary text. It is a name before "=", or after one of these.
const NAME_PREFIX_PATTERN = "(?<=\\b(?:[Gg]ive|[Oo]mit|[Cc]heck|or) )";
const UNAMBIGUOUS_NAME_PATTERN = /_|^imu$/;

/** @param {Field} field */
function createNamePattern(field) {
  const name = getParameter(field);
  const source = UNAMBIGUOUS_NAME_PATTERN.test(name)
    ? `\\b${name}\\b`
    : `${NAME_PREFIX_PATTERN}${name}\\b|\\b${name}(?==)`;
  return new RegExp(`(?:${source})(=)?`, "g");
}

/**
 * Replace each API name in `message` by its field's label. The names of `files` are left as they are.
 * @param {string} message
 * @param {Field[]} fields
 * @param {File[]} files
 * @returns {string}
 */
export function translateMessage(message, fields, files) {
  const quotedFile = files.find(({ name }) => name.includes(".") && message.includes(name));
  if (quotedFile) {
    const parts = message.split(quotedFile.name);
    return parts.map((part) => translateMessage(part, fields, files)).join(quotedFile.name);
  }
  return fields.reduce(
    (text, field) => text.replace(createNamePattern(field), (_, equals) => `“${field.label}”${equals ? " = " : ""}`),
    message,
  );
}

/**
 * Return the page's own words for an error whose message is written for programmers, or undefined for any other.
 * @param {ServiceError} error
 * @param {Field | undefined} field
 * @param {File[]} files
 */
function getPageMessage({ code, message, parameter }, field, files) {
  if (code === "too_few_frames" && parameter === "frames") {
    return `${describeFiles(files)} holds one frame. Add the next frame, or choose a file that holds several.`;
  }
  if (code === "ambiguous_pair") return `${describeFiles(files)} holds over two frames. Choose two, such as 0, 1.`;
  if (code === "ambiguous_frame_order") return "The order of these files is unclear. Number them in their names.";
  if (code === "invalid_profile") return "This is not a probe profile. Choose the file that calibration saved.";
  if (code === "unknown_option" && field) return `“${field.label}” does not apply to these files. Clear it.`;
  if (code === "invalid_option" && field && VALIDATOR_MESSAGE_PATTERN.test(message)) {
    return `The service cannot use this “${field.label}”. Correct it, or clear it.`;
  }
}

/**
 * @param {ServiceError} error
 * @param {Field[]} fields
 */
function findFieldAtFault({ code, message, parameter }, fields) {
  // Either of two fields gives the scale, and the depth is the one that a scanner shows.
  const name = code === "missing_scale" && message.includes("depth_mm") ? "depth_mm" : parameter;
  return name
    ? fields.find((field) => getParameter(field) === name)
    : fields.find((field) => createNamePattern(field).test(message));
}

/**
 * @param {unknown} error
 * @param {Field[]} fields The fields of the request that failed.
 * @param {File[]} files Its recording.
 * @returns {PageError}
 */
export function describeError(error, fields, files) {
  if (!(error instanceof ServiceError)) {
    console.error(error);
    const message = "The page could not read the reply. If a proxy or a login page is in the way, reload this page.";
    return { target: ERROR_TARGETS.banner, message };
  }
  if (error.code === "unauthorized") {
    return { target: ERROR_TARGETS.apiKey, message: "The API key is missing or wrong. Type it, and press Enter." };
  }
  if (!INPUT_ERROR_STATUSES.includes(error.status)) return { target: ERROR_TARGETS.banner, message: error.message };
  const field = findFieldAtFault(error, fields);
  return {
    target: field?.name ?? ERROR_TARGETS.files,
    rejectsRecording: error.code === "ambiguous_pair" || (!field && error.code !== "too_few_frames"),
    message: getPageMessage(error, field, files) ?? translateMessage(error.message, fields, files),
  };
}
