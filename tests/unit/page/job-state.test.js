import assert from "node:assert/strict";
import { test } from "node:test";
import { STRAIN } from "#web/jobs/strain.js";
import { SWEEP } from "#web/jobs/sweep.js";
import { addFiles, createJobState, isResultStale, setValues } from "#web/model/job-state.js";
import { describeError } from "#web/model/messages.js";
import { ServiceError } from "#web/service/client.js";

/** Choose each of `selections`, a list of file names, in turn. */
function chooseFiles(job, state, ...selections) {
  const createFile = (name) => new File([], name, { lastModified: 0 });
  return selections.reduce((current, names) => addFiles(job, current, names.map(createFile)), state);
}

function listNames({ inputs }) {
  return inputs.files.map(({ name }) => name);
}

function addResult(state) {
  return { ...state, result: { inputs: state.inputs } };
}

test("headers and data files that are chosen one by one make a pair", () => {
  const state = chooseFiles(STRAIN, createJobState(), ["post.mhd"], ["post.raw"], ["pre.mhd"], ["pre.raw"]);
  assert.deepEqual(listNames(state), ["pre.mhd", "pre.raw", "post.mhd", "post.raw"]);
});

test("a file replaces a pair, itself, or a file that was measured alone", () => {
  const emptyState = createJobState();
  assert.deepEqual(listNames(chooseFiles(STRAIN, emptyState, ["f10.npy", "f9.npy"], ["c.npy"])), ["c.npy"]);
  assert.deepEqual(listNames(chooseFiles(STRAIN, emptyState, ["a.npy"], ["a.npy"])), ["a.npy"]);
  const measuredState = addResult(chooseFiles(STRAIN, emptyState, ["a.npz"]));
  assert.deepEqual(listNames(chooseFiles(STRAIN, measuredState, ["b.npz"])), ["b.npz"]);
});

test("a file replaces one that the service refused", () => {
  const state = chooseFiles(STRAIN, createJobState(), ["video.webm"]);
  const error = describeError(new ServiceError("It is a video.", { status: 422, field: "frames" }), [], []);
  assert.deepEqual(listNames(chooseFiles(STRAIN, { ...state, errors: [error] }, ["a.npy"])), ["a.npy"]);
});

test("files that come with a sweep go to their fields", () => {
  const names = ["cine.dcm", "Gyroscope.csv", "poses.json", "calib_matrix.csv", "probe.json"];
  const { values } = chooseFiles(SWEEP, createJobState(), names).inputs;
  assert.deepEqual(
    [values.imu, values.poses, values.image_to_probe, values.profile].map(({ name }) => name),
    names.slice(1),
  );
});

test("another sweep keeps the profile and nothing else", () => {
  const state = chooseFiles(SWEEP, createJobState(), ["a.dcm", "gyro.csv", "probe.json"]);
  const typedState = setValues(state, { mirror: "true", probe_side: "left", calibration_extent_deg: "30" });
  const { inputs, clearedValues } = chooseFiles(SWEEP, typedState, ["b.dcm"]);
  assert.deepEqual(Object.keys(inputs.values), ["profile"]);
  assert.deepEqual(Object.keys(clearedValues).sort(), ["calibration_extent_deg", "imu", "mirror", "probe_side"]);
});

test("a result is stale only while an option of its own differs", () => {
  const state = addResult(chooseFiles(SWEEP, createJobState(), ["a.dcm"]));
  const editedState = setValues(state, { depth_mm: "40" });
  assert.ok(isResultStale(SWEEP, editedState));
  assert.ok(!isResultStale(SWEEP, setValues(editedState, { depth_mm: "", calibration_extent_deg: "30" })));
});
