// A job's inputs: its files, its options, and calibration.

/** @import { Field, Job, JobState, State } from "../model/types.js" */
import { calibrateProbe, runExample, runJob } from "../model/actions.js";
import { pickValues } from "../model/job-state.js";
import { html, useLayoutEffect, useRef } from "../vendor/preact.js";
import { FieldControl } from "./controls.js";
import { createSubmitHandler } from "./events.js";
import { FilePicker } from "./file-picker.js";

/** @typedef {{ job: Job, state: JobState, fields: Field[] }} GroupProps */

/** @param {GroupProps} props */
function FieldGrid({ job, state, fields }) {
  const controls = fields.map((field) => html`<${FieldControl} job=${job} state=${state} field=${field} />`);
  return html`<div class="fields">${controls}</div>`;
}

/**
 * A group that can be collapsed. It shows how many values it holds, and opens when it gains one.
 * @param {GroupProps & { title: string, children: unknown }} props
 */
function CollapsibleGroup({ title, state, fields, children }) {
  const ref = useRef(/** @type {HTMLDetailsElement | null} */ (null));
  const valueCount = Object.keys(pickValues(state.inputs.values, fields)).length;
  useLayoutEffect(() => {
    if (valueCount) ref.current?.setAttribute("open", "");
  }, [valueCount]);
  return html`<details ref=${ref}>
    <summary>${title} ${valueCount > 0 && html`<span class="badge">${valueCount} set</span>`}</summary>
    ${children}
  </details>`;
}

/**
 * A form of its own, so that Enter in it calibrates.
 * @param {GroupProps} props
 */
function CalibrationForm(props) {
  return html`<form autocomplete="off" onSubmit=${createSubmitHandler(() => calibrateProbe(props.job))}>
    <${CollapsibleGroup} title="Calibrate this probe" ...${props}>
      <p class="hint">Choose a steady sweep, and give its span. With a gyroscope or a tracker, leave both empty.</p>
      <${FieldGrid} ...${props} />
      <button>Make and save a profile</button>
    <//>
  </form>`;
}

/** @param {{ job: Job, state: State }} props */
export function JobForm({ job, state }) {
  const formId = `${job.name}-form`;
  const jobState = state.jobs[job.name];
  const groups = job.groups.map(({ title, fields }) => {
    const props = { job, state: jobState, fields };
    const grid = html`<${FieldGrid} ...${props} />`;
    return title ? html`<${CollapsibleGroup} title=${title} ...${props}>${grid}<//>` : grid;
  });
  return html`<div class="inputs">
    <div class="forms">
      <form id=${formId} autocomplete="off" onSubmit=${createSubmitHandler(() => runJob(job))}>
        <${FilePicker} job=${job} state=${state} />${groups}
      </form>
      ${job.calibrationFields && html`<${CalibrationForm} job=${job} state=${jobState} fields=${job.calibrationFields} />`}
    </div>
    <div class="actions">
      <button class="primary" form=${formId}>${job.submitLabel}</button>
      <button onClick=${() => runExample(job)}>Try an example</button>
    </div>
  </div>`;
}
