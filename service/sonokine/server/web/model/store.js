// The page's one state. It is immutable: each change replaces it, and notifies the subscriber.

/** @import { JobState, State } from "./types.js" */
import { JOBS } from "../jobs/index.js";
import { createJobState } from "./job-state.js";

/** @type {State} */
let state = {
  activeJobName: JOBS[0].name,
  apiKey: "",
  jobs: Object.fromEntries(JOBS.map(({ name }) => [name, createJobState()])),
  tasks: [],
  statusText: "",
};
/** @type {(state: State) => void} */
let subscriber = () => {};

export function getState() {
  return state;
}

/**
 * Call `callback` now, and after every change.
 * @param {(state: State) => void} callback
 */
export function subscribe(callback) {
  subscriber = callback;
  subscriber(state);
}

/** @param {Partial<State>} changes */
export function updateState(changes) {
  state = { ...state, ...changes };
  subscriber(state);
}

/**
 * @param {string} jobName
 * @param {(jobState: JobState) => Partial<JobState>} getChanges
 */
export function updateJobState(jobName, getChanges) {
  const jobState = state.jobs[jobName];
  updateState({ jobs: { ...state.jobs, [jobName]: { ...jobState, ...getChanges(jobState) } } });
}
