// Everything that a user can do to the state.

/** @import { Download, Field, FormFields, Job, JobState, Values, View } from "./types.js" */
/** @import { Box } from "./maps.js" */
import { fetchExample, saveFile } from "../service/files.js";
import { getBoxFields, getInputBoxFields, getNextBoxField } from "./boxes.js";
import {
  addFiles,
  isResultStale,
  listAllFields,
  listFields,
  pickValues,
  replaceRecording,
  setValues,
} from "./job-state.js";
import { ERROR_TARGETS, translateMessage } from "./messages.js";
import { appendUnit, parseValues } from "./parsing.js";
import { describeFiles, groupRecordings, isSameRecording } from "./recordings.js";
import { getState, updateJobState, updateState } from "./store.js";
import { cancelResultTask, runTask } from "./tasks.js";

const PROFILE_FILE_NAME = "profile.json";

/** @param {Job} job */
function getJobState(job) {
  return getState().jobs[job.name];
}

/**
 * Apply `transition`. If it changes the recording, a result that is on its way is no longer needed.
 * @param {Job} job
 * @param {(state: JobState) => JobState} transition
 */
function changeInputs(job, transition) {
  const { files } = getJobState(job).inputs;
  updateJobState(job.name, transition);
  updateState({ statusText: "" });
  if (!isSameRecording(files, getJobState(job).inputs.files)) cancelResultTask(job);
}

/**
 * @param {Job} job
 * @param {Values} changes
 */
export function editValues(job, changes) {
  changeInputs(job, (state) => setValues(state, changes));
}

/**
 * @param {Job} job
 * @param {File[]} files
 */
export function chooseFiles(job, files) {
  changeInputs(job, (state) => addFiles(job, state, files));
}

/**
 * @param {Job} job
 * @param {File[]} removedFiles
 */
export function removeFiles(job, removedFiles) {
  const files = getJobState(job).inputs.files.filter((file) => !removedFiles.includes(file));
  changeInputs(job, (state) => replaceRecording(job, state, files));
}

/** @param {Job} job */
export function swapFrames(job) {
  const files = groupRecordings(getJobState(job).inputs.files).toReversed().flat();
  changeInputs(job, (state) => ({ ...state, inputs: { ...state.inputs, files }, errors: [] }));
}

/** @param {Job} job */
export function restoreClearedValues(job) {
  changeInputs(job, (state) => setValues({ ...state, clearedValues: {} }, state.clearedValues));
}

/**
 * Replace the recording and every value.
 * @param {Job} job
 * @param {File[]} files
 * @param {Values} values
 */
export function loadInputs(job, files, values) {
  changeInputs(job, (state) => ({
    ...replaceRecording(job, state, files),
    inputs: { files, values: pickValues(values, listFields(job)) },
    clearedValues: {},
  }));
}

/**
 * @param {Job} job
 * @param {Partial<View>} changes
 */
export function changeView(job, changes) {
  updateJobState(job.name, ({ view }) => ({ view: { ...view, ...changes } }));
}

/**
 * Return the request's fields for `fields`; or show what is wrong with the form, and return null.
 * @param {Job} job
 * @param {Field[]} fields
 */
function validateForm(job, fields) {
  const { files, values } = getJobState(job).inputs;
  const { formFields, errors } = parseValues(fields, values);
  if (!files.length) errors.unshift({ target: ERROR_TARGETS.files, message: "Choose files, or try the example." });
  updateJobState(job.name, () => ({ errors }));
  return errors.length ? null : formFields;
}

/**
 * @param {Field[]} fields
 * @param {FormFields} formFields
 */
function describeOptions(fields, formFields) {
  const descriptions = fields.flatMap(({ name, label, unit, control, choices }) => {
    const value = formFields[name];
    if (typeof value !== "string") return [];
    return control === "checkbox" ? label : `${label} ${choices?.[value] ?? appendUnit(value, unit)}`;
  });
  return descriptions.join("; ") || "defaults";
}

/** @param {Job} job */
export async function runJob(job) {
  const fields = listFields(job);
  const formFields = validateForm(job, fields);
  if (!formFields) return;
  const state = getJobState(job);
  const { inputs } = state;
  const boxValues = getInputBoxFields(job, state);
  await runTask(job, {
    title: job.title,
    givesResult: true,
    fields,
    retry: () => runJob(job),
    async perform(post, signal) {
      const report = await job.run(inputs.files, { ...formFields, ...boxValues }, post);
      signal.throwIfAborted();
      const result = {
        ...report,
        inputs,
        boxValues,
        warnings: report.warnings.map((warning) => translateMessage(warning, fields, inputs.files)),
        facts: { Files: describeFiles(inputs.files), ...report.facts, Options: describeOptions(fields, formFields) },
      };
      updateJobState(job.name, ({ view }) => ({ result, clearedValues: {}, view: { ...view, frameIndex: null } }));
      return `${job.title}: finished.`;
    },
  });
}

/**
 * @param {Job} job
 * @param {string} name
 * @param {string} text
 */
export function editBox(job, name, text) {
  changeView(job, { boxes: { ...getJobState(job).view.boxes, [name]: text } });
}

/**
 * @param {Job} job
 * @param {Box} box
 */
export function drawBox(job, box) {
  const { name } = getNextBoxField(job, getJobState(job).view);
  editBox(job, name, box.join(", "));
  changeView(job, { armedBoxName: "", lastBoxName: name });
  commitBoxes(job);
}

/**
 * Run the job again if its result depends on a box that has changed.
 * @param {Job} job
 */
export function commitBoxes(job) {
  const state = getJobState(job);
  if (isResultStale(job, state)) return;
  const boxValues = Object.entries(getInputBoxFields(job, state));
  if (boxValues.some(([name, value]) => value !== (state.result?.boxValues[name] ?? ""))) runJob(job);
  else if (boxValues.length) cancelResultTask(job); // it is for a box that has since been changed back
}

/** @param {Job} job */
export function runExample(job) {
  return runTask(job, {
    title: "Loading the example",
    givesResult: true,
    retry: () => runExample(job),
    async perform(_, signal) {
      const files = await Promise.all(job.example.fileNames.map((fileName) => fetchExample(fileName, signal)));
      loadInputs(job, files, job.example.values);
      runJob(job);
      return "";
    },
  });
}

/**
 * Save the displayed result, with the displayed boxes.
 * @param {Job} job
 * @param {Download} download
 */
export function downloadResult(job, download) {
  const state = getJobState(job);
  // A stale result is not computed again for new boxes, so it keeps those on which it depends.
  const fixedBoxValues = isResultStale(job, state) ? state.result?.boxValues : {};
  const fields = { ...download.fields, ...getBoxFields(job, state), ...fixedBoxValues };
  return runTask(job, {
    title: `The download of ${download.fileName}`,
    retry: () => downloadResult(job, download),
    async perform(post) {
      const content = await post({ route: download.route, fields }, `Preparing ${download.fileName}`);
      return saveFile(new File([content], download.fileName));
    },
  });
}

/**
 * @param {Job} job
 * @param {() => Promise<File>} createImage
 */
export function saveImage(job, createImage) {
  return runTask(job, {
    title: "Saving the image",
    retry: () => saveImage(job, createImage),
    perform: async () => saveFile(await createImage()),
  });
}

/**
 * Make a profile from the recording, save it, and use it from then on.
 * @param {Job} job
 */
export async function calibrateProbe(job) {
  const fields = listAllFields(job).filter(({ skipsCalibration }) => !skipsCalibration);
  const formFields = validateForm(job, fields);
  if (!formFields) return;
  const { files } = getJobState(job).inputs;
  await runTask(job, {
    title: "Calibration",
    fields,
    retry: () => calibrateProbe(job),
    async perform(post) {
      const content = await post({ route: "v1/calibrate", fields: { ...formFields, sweep: files } }, "Calibrating");
      const profile = new File([content], PROFILE_FILE_NAME);
      editValues(job, { profile });
      return `${saveFile(profile)} It was made from ${describeFiles(files)}, and is now in use.`;
    },
  });
}

/**
 * Repeat the action that the API key stopped; or else run the job, if it has a recording.
 * @param {Job} job
 */
export function submitApiKey(job) {
  const { errors, inputs } = getJobState(job);
  const retry = errors.find(({ target }) => target === ERROR_TARGETS.apiKey)?.retry;
  if (retry) retry();
  else if (inputs.files.length) runJob(job);
}
