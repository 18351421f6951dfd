// The transitions of one job's state, and what is derived from it. These functions are pure.

/** @import { Field, Inputs, Job, JobState, Values } from "./types.js" */
import { groupRecordings, isSameRecording, sortInTimeOrder } from "./recordings.js";

// A value in any of these says that one file holds several frames.
const STACK_FIELD_NAMES = ["pair", "frame_range", "pre_variable"];
const NO_BOXES = { boxes: {}, armedBoxName: "", lastBoxName: "" };

/** @returns {JobState} */
export function createJobState() {
  return {
    inputs: { files: [], values: {} },
    clearedValues: {},
    errors: [],
    result: null,
    view: { mapName: "", opacity: 0.8, fadesLowConfidence: true, frameIndex: null, ...NO_BOXES },
  };
}

/**
 * Return the fields of the job's main form.
 * @param {Job} job
 */
export function listFields(job) {
  return job.groups.flatMap(({ fields }) => fields);
}

/**
 * Return the fields of the job's main form and of its calibration form.
 * @param {Job} job
 */
export function listAllFields(job) {
  return [...listFields(job), ...(job.calibrationFields ?? [])];
}

/**
 * @param {Values} values
 * @param {Field[]} fields
 * @returns {Values}
 */
export function pickValues(values, fields) {
  return Object.fromEntries(fields.filter(({ name }) => values[name]).map(({ name }) => [name, values[name]]));
}

/**
 * Return whether the job would compute the same result from `first` as from `second`.
 * @param {Job} job
 * @param {Inputs} first
 * @param {Inputs} second
 */
export function areInputsEqual(job, first, second) {
  return (
    isSameRecording(first.files, second.files) &&
    listFields(job).every(({ name }) => first.values[name] === second.values[name])
  );
}

/**
 * @param {Job} job
 * @param {JobState} state
 */
export function isResultStale(job, { inputs, result }) {
  return result !== null && !areInputsEqual(job, inputs, result.inputs);
}

/**
 * Set some of the values. An empty string removes one.
 * @param {JobState} state
 * @param {Values} changes
 * @returns {JobState}
 */
export function setValues(state, changes) {
  const values = Object.fromEntries(
    Object.entries({ ...state.inputs.values, ...changes }).filter(([, value]) => value),
  );
  return { ...state, inputs: { ...state.inputs, values }, errors: [] };
}

/**
 * Replace the recording. The values that described the previous one are cleared, and kept in `clearedValues`.
 * @param {Job} job
 * @param {JobState} state
 * @param {File[]} files
 * @returns {JobState}
 */
export function replaceRecording(job, state, files) {
  const { values } = state.inputs;
  const isFirstRecording = !state.inputs.files.length;
  const { kept = [], cleared = [] } = Object.groupBy(listAllFields(job), (field) =>
    isFirstRecording || field.describesProbe ? "kept" : "cleared",
  );
  return {
    ...state,
    inputs: { files, values: pickValues(values, kept) },
    clearedValues: { ...state.clearedValues, ...pickValues(values, cleared) },
    errors: [],
    view: { ...state.view, ...NO_BOXES },
  };
}

/**
 * Apply files that were chosen or dropped. Each goes to the field whose pattern it matches. The others complete the
 * recording if it is half of a pair, and otherwise replace it.
 * @param {Job} job
 * @param {JobState} state
 * @param {File[]} chosenFiles
 * @returns {JobState}
 */
export function addFiles(job, state, chosenFiles) {
  /** @type {Values} */
  const attachments = {};
  const files = [];
  for (const file of chosenFiles) {
    const field = listFields(job).find(({ filePattern }) => filePattern?.test(file.name));
    if (field) attachments[field.name] = file;
    else files.push(file);
  }
  if (!files.length) return setValues(state, attachments);
  const nextState = completesRecording(job, state, files)
    ? { ...state, inputs: { ...state.inputs, files: sortInTimeOrder([...state.inputs.files, ...files]) } }
    : replaceRecording(job, state, sortInTimeOrder(files));
  return setValues(nextState, attachments);
}

/**
 * Return whether the recording is one file that may be a single frame.
 * @param {Job} job
 * @param {JobState} state
 */
export function awaitsSecondFrame(job, { inputs, result, errors }) {
  if (!job.takesPair || groupRecordings(inputs.files).length !== 1) return false;
  const wasMeasuredAlone = result !== null && isSameRecording(result.inputs.files, inputs.files);
  const hasStackValues = STACK_FIELD_NAMES.some((name) => inputs.values[name]);
  return !wasMeasuredAlone && !hasStackValues && !errors.some(({ rejectsRecording }) => rejectsRecording);
}

/**
 * Return whether `files` are the second frame of a pair, or the header or data file of a file that is chosen already.
 * @param {Job} job
 * @param {JobState} state
 * @param {File[]} files
 */
function completesRecording(job, state, files) {
  const previousFiles = state.inputs.files;
  if (files.some((file) => previousFiles.some((previousFile) => isSameFile(file, previousFile)))) return false;
  const addedCount = groupRecordings([...previousFiles, ...files]).length - groupRecordings(previousFiles).length;
  return addedCount === 0 || (addedCount === 1 && awaitsSecondFrame(job, state));
}

/**
 * Two frames may have one name in different directories, so the name alone does not identify a file.
 * @param {File} first
 * @param {File} second
 */
function isSameFile(first, second) {
  return first.name === second.name && first.size === second.size && first.lastModified === second.lastModified;
}
