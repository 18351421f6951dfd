// The controls of a job's form, each with its label, its unit and its error.

/** @import { Field, Job, JobState, PageError } from "../model/types.js" */
import { editValues } from "../model/actions.js";
import { saveFile } from "../service/files.js";
import { html } from "../vendor/preact.js";
import { createInputHandler } from "./events.js";

/** @typedef {{ job: Job, state: JobState, field: Field }} FieldProps */

/**
 * @param {JobState} state
 * @param {string} target
 */
export function findError({ errors }, target) {
  return errors.findLast((error) => error.target === target);
}

/**
 * Return the attributes that tie a control to its `ErrorMessage`.
 * @param {string} controlId
 * @param {unknown} error
 */
export function getErrorAttributes(controlId, error) {
  return error ? { "aria-invalid": "true", "aria-describedby": `${controlId}-error` } : {};
}

/** @param {{ controlId: string, error?: PageError, children?: unknown }} props */
export function ErrorMessage({ controlId, error, children }) {
  return (
    error &&
    html`<div class="error" id="${controlId}-error" role="alert">
      <p>${error.message}</p>
      ${children}
    </div>`
  );
}

/**
 * A file input that holds no selection itself, so that the state alone says which files are chosen.
 * @param {{ onChoose: (files: File[]) => void }} props Others are the input's attributes.
 */
export function FileInput({ onChoose, ...attributes }) {
  const onChange = createInputHandler((input) => {
    const files = [...(input.files ?? [])];
    input.value = "";
    if (files.length) onChoose(files);
  });
  return html`<input type="file" onChange=${onChange} ...${attributes} />`;
}

/** @param {{ name: string, onRemove: () => void, children: unknown }} props */
export function FileChip({ name, onRemove, children }) {
  return html`<div class="chip">
    ${children}
    <button type="button" class="remove" aria-label="Remove ${name}" title="Remove" onClick=${onRemove}>×</button>
  </div>`;
}

/** @param {{ field: Field, file?: File, setValue: (value: string | File) => void, attributes: { id: string } }} props */
function FileControl({ field, file, setValue, attributes }) {
  return html`<div class="file-control">
      <label for=${attributes.id}>${field.label}</label>
      <span class="file-button">
        <span aria-hidden="true">${file ? "Replace" : "Choose"}</span>
        <${FileInput} onChoose=${(/** @type {File[]} */ [chosenFile]) => setValue(chosenFile)} ...${attributes} />
      </span>
    </div>
    ${
      file &&
      html`<${FileChip} name=${file.name} onRemove=${() => setValue("")}>
        <span>${file.name}</span>
        ${field.describesProbe && html`<button type="button" class="link" onClick=${() => saveFile(file)}>Save</button>`}
      <//>`
    }`;
}

/** @param {FieldProps} props */
export function FieldControl({ job, state, field }) {
  const id = `${job.name}-${field.name}`;
  const value = state.inputs.values[field.name] ?? "";
  const error = findError(state, field.name);
  const attributes = { id, name: field.name, ...getErrorAttributes(id, error) };
  const setValue = (/** @type {string | File} */ newValue) => editValues(job, { [field.name]: newValue });
  const onInput = createInputHandler((input) => setValue(input.value));
  const label = html`<label for=${id}>${field.label}${field.unit && html` <span>(${field.unit})</span>`}</label>`;

  let control;
  if (field.control === "file") {
    control = html`<${FileControl} field=${field} file=${value} setValue=${setValue} attributes=${attributes} />`;
  } else if (field.control === "checkbox") {
    const onChange = createInputHandler(({ checked }) => setValue(checked ? "true" : ""));
    control = html`<input type="checkbox" checked=${Boolean(value)} onChange=${onChange} ...${attributes} />${label}`;
  } else if (field.choices) {
    const { "": defaultLabel, ...choices } = field.choices;
    const options = [["", defaultLabel], ...Object.entries(choices)].map(
      ([choice, text]) => html`<option value=${choice}>${text}</option>`,
    );
    control = html`${label}<select value=${value} onInput=${onInput} ...${attributes}>
        ${options}
      </select>`;
  } else {
    control = html`${label}<input
        value=${value}
        placeholder=${field.placeholder}
        onInput=${onInput}
        ...${attributes}
      />`;
  }

  const suggestions = error?.suggestions?.map((text) => {
    function applySuggestion() {
      const input = /** @type {HTMLInputElement} */ (document.getElementById(id));
      setValue(text);
      input.focus();
      input.form?.requestSubmit();
    }
    return html`<button type="button" onClick=${applySuggestion}>Use ${text}</button>`;
  });
  return html`<div class="field ${field.control}">${control}</div>
    <${ErrorMessage} controlId=${id} error=${error}>${suggestions}<//>`;
}
