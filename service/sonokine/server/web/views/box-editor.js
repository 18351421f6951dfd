// The boxes as text, with a button that selects which one the next drag draws.

/** @import { Job, View } from "../model/types.js" */
/** @import { CheckedBox } from "../model/boxes.js" */
import { changeView, commitBoxes, editBox } from "../model/actions.js";
import { getNextBoxField } from "../model/boxes.js";
import { html } from "../vendor/preact.js";
import { getErrorAttributes } from "./controls.js";
import { createInputHandler } from "./events.js";
import { Swatch } from "./swatch.js";

/** @param {{ job: Job, view: View, checkedBox: CheckedBox }} props */
function BoxRow({ job, view, checkedBox: { field, error } }) {
  const id = `${job.name}-box-${field.name}`;
  const isArmed = view.armedBoxName === field.name;
  return html`<label for=${id}><${Swatch} colour=${field.colour}>${field.label}<//></label>
    <input
      id=${id}
      autocomplete="off"
      placeholder="top, bottom, left, right"
      title="In samples and lines: top, bottom, left, right"
      value=${view.boxes[field.name] ?? ""}
      onInput=${createInputHandler(({ value }) => editBox(job, field.name, value))}
      onChange=${() => commitBoxes(job)}
      ...${getErrorAttributes(id, error)}
    />
    <button
      aria-label="Draw ${field.label}"
      aria-pressed=${isArmed}
      onClick=${() => changeView(job, { armedBoxName: isArmed ? "" : field.name })}
    >
      Draw
    </button>
    ${error && html`<div class="error" id="${id}-error">${error}</div>`}`;
}

/** @param {{ job: Job, view: View, title: string, boxes: CheckedBox[], isStale: boolean, children?: unknown }} props */
export function BoxEditor({ job, view, title, boxes, isStale, children }) {
  const warnings = boxes.map(({ warning }) => warning && html`<p class="warning">${warning}</p>`);
  return html`<section class="card">
    <h3>${title}</h3>
    <p class="hint">Drag on the image to set “${getNextBoxField(job, view).label}”. By touch, press Draw first.</p>
    <div class="boxes">${boxes.map((box) => html`<${BoxRow} job=${job} view=${view} checkedBox=${box} />`)}</div>
    <output class="contrast">${!isStale && [warnings, children]}</output>
  </section>`;
}
