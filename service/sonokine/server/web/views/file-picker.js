// The recording's drop zone, and the list of the files that are chosen.

/** @import { Job, JobState, State } from "../model/types.js" */
import { JOBS } from "../jobs/index.js";
import { chooseFiles, loadInputs, removeFiles, restoreClearedValues, swapFrames } from "../model/actions.js";
import { awaitsSecondFrame, listAllFields } from "../model/job-state.js";
import { ERROR_TARGETS } from "../model/messages.js";
import { describeFiles, groupRecordings } from "../model/recordings.js";
import { html, useState } from "../vendor/preact.js";
import { ErrorMessage, FileChip, FileInput, findError, getErrorAttributes } from "./controls.js";

const PAIR_ROLES = ["Before", "After"];

/** @param {{ job: Job, files: File[] }} props */
function FileList({ job, files }) {
  const recordings = groupRecordings(files);
  const isPair = job.takesPair && recordings.length === PAIR_ROLES.length;
  const chips = (isPair ? recordings : [files]).map((group, index) => {
    const name = describeFiles(group);
    return html`<${FileChip} name=${name} onRemove=${() => removeFiles(job, group)}>
      <span>${isPair && html`<b>${PAIR_ROLES[index]}: </b>`}${name}</span>
    <//>`;
  });
  return html`<div class="file-list">
    ${chips}
    ${isPair && html`<button type="button" class="link" onClick=${() => swapFrames(job)}>Swap the two</button>`}
  </div>`;
}

/**
 * Offer the recording of each other job that takes the same signal.
 * @param {{ job: Job, state: State }} props
 */
function SharedRecordings({ job, state }) {
  return JOBS.filter(({ signal }) => signal === job.signal).map(({ name, title }) => {
    const { files, values } = state.jobs[name].inputs;
    return (
      files.length > 0 &&
      html`<button type="button" class="link" onClick=${() => loadInputs(job, files, values)}>
        Use the files of “${title}”
      </button>`
    );
  });
}

/** @param {{ job: Job, state: JobState }} props */
function ClearedValuesNotice({ job, state }) {
  const labels = listAllFields(job).flatMap(({ name, label }) => (state.clearedValues[name] ? `“${label}”` : []));
  return (
    labels.length > 0 &&
    html`<p class="notice">
      ${`Cleared for the new files: ${labels.join(", ")}. `}
      <button type="button" class="link" onClick=${() => restoreClearedValues(job)}>Restore</button>
    </p>`
  );
}

/** @param {{ job: Job, state: State }} props */
export function FilePicker({ job, state }) {
  const [isDraggedOver, setDraggedOver] = useState(false);
  const jobState = state.jobs[job.name];
  const { files } = jobState.inputs;
  const id = `${job.name}-files`;
  const error = findError(jobState, ERROR_TARGETS.files);
  const nextStep = awaitsSecondFrame(job, jobState) ? "Add the second frame, if it is a pair" : "Choose other files";
  return html`<label
      class="drop-zone ${isDraggedOver ? "dragged-over" : ""}"
      onDragOver=${() => setDraggedOver(true)}
      onDragLeave=${() => setDraggedOver(false)}
      onDrop=${() => setDraggedOver(false)}
    >
      <strong>${files.length ? nextStep : "Choose or drop files"}</strong>
      ${!files.length && html`<span>${job.fileHint}</span>`}
      <${FileInput}
        id=${id}
        multiple
        onChoose=${(/** @type {File[]} */ chosenFiles) => chooseFiles(job, chosenFiles)}
        ...${getErrorAttributes(id, error)}
      />
    </label>
    ${files.length ? html`<${FileList} job=${job} files=${files} />` : html`<${SharedRecordings} job=${job} state=${state} />`}
    <${ErrorMessage} controlId=${id} error=${error} />
    <${ClearedValuesNotice} job=${job} state=${jobState} />`;
}
