// Run requests in the background, and record their progress and their errors in the state.

/** @import { Field, Job, PostRequest, Task } from "./types.js" */
import { postForm } from "../service/client.js";
import { areInputsEqual } from "./job-state.js";
import { describeError, ERROR_TARGETS } from "./messages.js";
import { getState, updateJobState, updateState } from "./store.js";

/**
 * @typedef {object} TaskDescription
 * @property {string} title Names the task in the status bar and in errors.
 * @property {boolean} [givesResult]
 * @property {Field[]} [fields] The controls that an error may concern. Without any, errors go to the banner.
 * @property {(post: PostRequest, signal: AbortSignal) => Promise<string>} perform Returns its outcome, in words.
 * @property {() => void} retry
 */

/**
 * @param {AbortController} controller
 * @param {Partial<Task>} changes
 */
function updateTask(controller, changes) {
  const { tasks } = getState();
  updateState({ tasks: tasks.map((task) => (task.controller === controller ? { ...task, ...changes } : task)) });
}

/**
 * Cancel the task, if there is one, that is computing the job's result.
 * @param {Job} job
 */
export function cancelResultTask(job) {
  for (const { jobName, givesResult, controller } of getState().tasks) {
    if (jobName === job.name && givesResult) controller.abort();
  }
}

/**
 * @param {Job} job
 * @param {TaskDescription} description
 */
export async function runTask(job, { title, givesResult = false, fields, perform, retry }) {
  if (givesResult) cancelResultTask(job);
  const controller = new AbortController();
  const { signal } = controller;
  const { inputs } = getState().jobs[job.name];
  updateJobState(job.name, () => ({ errors: [] }));
  updateState({ tasks: [...getState().tasks, { controller, jobName: job.name, givesResult, statusText: title }] });

  /** @type {PostRequest} */
  function post(request, statusText) {
    updateTask(controller, { statusText });
    return postForm(request, getState().apiKey, signal, (uploadFraction) => updateTask(controller, { uploadFraction }));
  }

  let statusText = `${title} was cancelled.`;
  try {
    statusText = await perform(post, signal);
  } catch (error) {
    if (!signal.aborted) {
      statusText = `${title} failed.`;
      const pageError = { ...describeError(error, fields ?? [], inputs.files), retry };
      const concernsForm = fields && areInputsEqual(job, inputs, getState().jobs[job.name].inputs);
      if (!concernsForm && pageError.target !== ERROR_TARGETS.apiKey) {
        pageError.target = ERROR_TARGETS.banner;
        pageError.message = `${statusText} ${pageError.message}`;
      }
      updateJobState(job.name, ({ errors }) => ({ errors: [...errors, pageError] }));
    }
  }
  updateState({ tasks: getState().tasks.filter((task) => task.controller !== controller), statusText });
}
