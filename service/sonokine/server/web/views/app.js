// The frame of the page: the tabs, the API key, one panel for each job, and the status bar.

/** @import { Job, State } from "../model/types.js" */
import { getJob, JOBS } from "../jobs/index.js";
import { submitApiKey } from "../model/actions.js";
import { ERROR_TARGETS } from "../model/messages.js";
import { updateState } from "../model/store.js";
import { html, useLayoutEffect } from "../vendor/preact.js";
import { ErrorMessage, findError, getErrorAttributes } from "./controls.js";
import { createArrowHandler, createInputHandler, createSubmitHandler } from "./events.js";
import { JobForm } from "./job-form.js";
import { ResultPanel } from "./result-panel.js";

/** @param {{ activeJob: Job }} props */
function Tabs({ activeJob }) {
  /** @param {Job} job */
  function selectTab({ name }) {
    updateState({ activeJobName: name });
    document.getElementById(`${name}-tab`)?.focus();
  }
  const onKeyDown = createArrowHandler(([x, y]) => {
    selectTab(JOBS[(JOBS.indexOf(activeJob) + x + y + JOBS.length) % JOBS.length]);
  });
  const tabs = JOBS.map(
    (job) =>
      html`<button
        role="tab"
        id="${job.name}-tab"
        aria-controls=${job.name}
        aria-selected=${job === activeJob}
        tabindex=${job === activeJob ? 0 : -1}
        onClick=${() => selectTab(job)}
      >
        ${job.title}
      </button>`,
  );
  return html`<div role="tablist" aria-label="Job" onKeyDown=${onKeyDown}>${tabs}</div>`;
}

/** @param {{ activeJob: Job, state: State }} props */
function ApiKeyForm({ activeJob, state }) {
  const id = "api-key";
  const error = findError(state.jobs[activeJob.name], ERROR_TARGETS.apiKey);
  return html`<form class="api-key" onSubmit=${createSubmitHandler(() => submitApiKey(activeJob))}>
    <label for=${id}>API key</label>
    <input
      id=${id}
      type="password"
      autocomplete="off"
      placeholder="if needed"
      value=${state.apiKey}
      onInput=${createInputHandler(({ value }) => updateState({ apiKey: value }))}
      ...${getErrorAttributes(id, error)}
    />
    <${ErrorMessage} controlId=${id} error=${error} />
  </form>`;
}

/** @param {{ state: State }} props */
function StatusBar({ state: { tasks, statusText } }) {
  const task = tasks.at(-1);
  const uploadFraction = task?.uploadFraction;
  const taskText = tasks.map(({ statusText }) => `${statusText}…`).join(" ");
  return html`<footer>
    ${task && html`<progress key=${uploadFraction === undefined} aria-label="Progress" value=${uploadFraction} />`}
    <span role="status">${taskText || statusText}</span>
    ${task && html`<button class="link" onClick=${() => task.controller.abort()}>Cancel</button>`}
    <small>Research software, not a medical device. Uploads are never kept. <a href="docs">API reference</a></small>
  </footer>`;
}

/** Bring the first error into view, even in a collapsed group, and move the focus to its control. */
function revealError() {
  const scope = ":is(header, [role=tabpanel]:not([hidden]))";
  const message = document.querySelector(`${scope} .error[role=alert]`);
  if (!message) return;
  for (const group of document.querySelectorAll(`${scope} details:has([role=alert])`)) group.setAttribute("open", "");
  /** @type {HTMLElement | null} */ (document.querySelector(`[aria-describedby="${message.id}"]`))?.focus();
  message.scrollIntoView({ block: "nearest" });
}

/** @param {{ state: State }} props */
export function App({ state }) {
  const activeJob = getJob(state.activeJobName);
  const panels = JOBS.map(
    (job) =>
      html`<section id=${job.name} role="tabpanel" aria-labelledby="${job.name}-tab" hidden=${job !== activeJob}>
        <${JobForm} job=${job} state=${state} />
        <${ResultPanel} job=${job} state=${state.jobs[job.name]} isVisible=${job === activeJob} />
      </section>`,
  );
  const { errors } = state.jobs[activeJob.name];
  useLayoutEffect(() => {
    if (document.activeElement?.role !== "tab") revealError(); // arrow keys must be able to pass a tab
  }, [errors]);
  return html`<header>
      <h1>sonokine</h1>
      <${Tabs} activeJob=${activeJob} />
      <${ApiKeyForm} activeJob=${activeJob} state=${state} />
    </header>
    <main>${panels}</main>
    <${StatusBar} state=${state} />`;
}
