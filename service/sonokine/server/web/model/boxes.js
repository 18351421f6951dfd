// The boxes on a map: whether each is usable, and which is drawn next.

/** @import { BoxField, FormFields, Job, JobState, View } from "./types.js" */
/** @import { Box, MapSet } from "./maps.js" */
import { mean } from "../vendor/d3.js";
import { formatFixed } from "./format.js";
import { getBoxValues, getPeakFrameIndex } from "./maps.js";
import { splitIndices } from "./parsing.js";

/**
 * @typedef {object} CheckedBox
 * @property {BoxField} field
 * @property {Box | null} box Null if its text is empty or invalid.
 * @property {string} error Why its text is invalid.
 * @property {string} warning Why nothing can be measured in it.
 */

export const MIN_CONFIDENCE = 0.25; // a map is fully grey below this
export const MIN_BOX_SIDE = 2; // as in the API
const MAX_UNMEASURED_FRACTION = 0.1;

/**
 * @param {MapSet} maps
 * @param {BoxField} field
 * @param {string} text
 * @returns {CheckedBox}
 */
function checkBox(maps, field, text) {
  const emptyBox = { field, box: null, error: "", warning: "" };
  if (!text.trim()) return emptyBox;
  const box = splitIndices(text);
  if (box?.length !== 4) return { ...emptyBox, error: "Enter four whole numbers: top, bottom, left, right." };
  const [top, bottom, left, right] = box;
  const [sampleCount, lineCount] = maps.frameShape;
  if (bottom > sampleCount || right > lineCount || Math.min(bottom - top, right - left) < MIN_BOX_SIDE) {
    const limits = `${sampleCount} samples and ${lineCount} lines`;
    return { ...emptyBox, error: `Keep the box within ${limits}, and at least ${MIN_BOX_SIDE} of each across.` };
  }
  const confidence = getBoxValues(maps, "confidence", getPeakFrameIndex(maps), box);
  const unmeasuredFraction = mean(confidence, (value) => Number(value < MIN_CONFIDENCE)) ?? 1;
  if (unmeasuredFraction <= MAX_UNMEASURED_FRACTION) return { ...emptyBox, box };
  const percentage = formatFixed(100 * unmeasuredFraction, 0, "%");
  const warning = `${field.label}: ${percentage} of the box is padding or has no confidence. Move it off the grey.`;
  return { ...emptyBox, box, warning };
}

/**
 * @param {MapSet} maps
 * @param {BoxField[]} boxFields
 * @param {View["boxes"]} texts
 */
export function checkBoxes(maps, boxFields, texts) {
  return boxFields.map((field) => checkBox(maps, field, texts[field.name] ?? ""));
}

/**
 * Return the boxes in which something can be measured.
 * @param {CheckedBox[]} checkedBoxes
 */
export function selectUsableBoxes(checkedBoxes) {
  return checkedBoxes.flatMap(({ field, box, warning }) => (box && !warning ? { field, box } : []));
}

/**
 * Return the usable boxes of the displayed result as a request's fields. An empty field is ignored by the service.
 * @param {Job} job
 * @param {JobState} state
 * @returns {FormFields}
 */
export function getBoxFields({ boxFields, needsAllBoxes }, { result, view }) {
  if (!boxFields || !result) return {};
  const maps = /** @type {MapSet} */ (result.data);
  let boxes = selectUsableBoxes(checkBoxes(maps, boxFields, view.boxes));
  if (needsAllBoxes && boxes.length < boxFields.length) boxes = [];
  return Object.fromEntries(
    boxFields.map(({ parameter }) => [
      parameter,
      boxes.flatMap(({ field, box }) => (field.parameter === parameter ? box : [])).join(","),
    ]),
  );
}

/**
 * Return those of `getBoxFields` on which the job's result depends.
 * @param {Job} job
 * @param {JobState} state
 */
export function getInputBoxFields(job, state) {
  return getBoxFields({ ...job, boxFields: job.boxFields?.filter(({ changesResult }) => changesResult) }, state);
}

/**
 * Return the box that a drag draws: the armed one, or else the first empty one, or else each in turn.
 * @param {Job} job
 * @param {View} view
 */
export function getNextBoxField({ boxFields = [] }, { boxes, armedBoxName, lastBoxName }) {
  const lastIndex = boxFields.findIndex(({ name }) => name === lastBoxName);
  return (
    boxFields.find(({ name }) => name === armedBoxName) ??
    boxFields.find(({ name }) => !boxes[name]?.trim()) ??
    boxFields[(lastIndex + 1) % boxFields.length]
  );
}
