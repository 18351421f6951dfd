// What surrounds every result: errors of the service, staleness, the headline, the facts, warnings and downloads.

/** @import { Job, JobState, Result } from "../model/types.js" */
import { downloadResult, runJob, saveImage } from "../model/actions.js";
import { isResultStale } from "../model/job-state.js";
import { ERROR_TARGETS } from "../model/messages.js";
import { html, useLayoutEffect, useRef } from "../vendor/preact.js";
import { ErrorMessage } from "./controls.js";
import { HipView } from "./hip-view.js";
import { exportMapImage, MapView } from "./map-view.js";
import { SweepView } from "./sweep-view.js";
import { TrackView } from "./track-view.js";

/**
 * @template Data
 * @typedef {{ job: Job, state: JobState, data: Data, isStale: boolean, isVisible: boolean }} ViewProps
 */

/** @type {Record<string, { View: Function, exportImage?: (job: Job, state: JobState) => Promise<File> }>} */
const VIEWS = {
  strain: { View: MapView, exportImage: exportMapImage },
  modulus: { View: MapView, exportImage: exportMapImage },
  track: { View: TrackView, exportImage: exportMapImage },
  sweep: { View: SweepView },
  hip: { View: HipView },
};

/** @param {{ job: Job, state: JobState, result: Result }} props */
function Downloads({ job, state, result }) {
  const { exportImage } = VIEWS[job.name];
  return html`<div class="downloads" role="group" aria-label="Download">
    <span aria-hidden="true">Download</span>
    ${exportImage && html`<button onClick=${() => saveImage(job, () => exportImage(job, state))}>Image</button>`}
    ${result.downloads.map((download) => html`<button onClick=${() => downloadResult(job, download)}>${download.label}</button>`)}
  </div>`;
}

/** @param {{ job: Job, state: JobState, result: Result, isVisible: boolean }} props */
function ResultReport({ job, state, result, isVisible }) {
  const ref = useRef(/** @type {HTMLElement | null} */ (null));
  const isStale = isResultStale(job, state);
  // Where the form is above the result, a new result would be out of sight.
  useLayoutEffect(() => ref.current?.scrollIntoView({ block: "start" }), [result.inputs]);
  const facts = Object.entries(result.facts).map(
    ([label, text]) =>
      html`<div>
        <dt>${label}</dt>
        <dd>${text}</dd>
      </div>`,
  );
  const listItems = (/** @type {string[]} */ texts) => texts.map((text) => html`<li>${text}</li>`);
  return html`${
      isStale &&
      html`<p class="stale-notice" role="status">
        Stale: the files or options have changed since this result.
        <button onClick=${() => runJob(job)}>Measure again</button>
      </p>`
    }
    <article ref=${ref} class=${isStale ? "stale" : ""}>
      <div class="result-heading">
        <hgroup>
          <h2>${result.headline}</h2>
          <p>${result.detail}</p>
        </hgroup>
        <${Downloads} job=${job} state=${state} result=${result} />
      </div>
      <dl class="facts">${facts}</dl>
      ${
        result.warnings.length > 0 &&
        html`<ul class="warnings" aria-label="Warnings">
          ${listItems(result.warnings)}
        </ul>`
      }
      <${VIEWS[job.name].View}
        job=${job}
        state=${state}
        data=${result.data}
        isStale=${isStale}
        isVisible=${isVisible}
      />
      ${
        result.assumptions &&
        html`<section class="card">
          <h3>Assumptions</h3>
          <ul class="assumptions">
            ${listItems(result.assumptions)}
          </ul>
        </section>`
      }
    </article>`;
}

/** @param {{ job: Job, state: JobState, isVisible: boolean }} props */
export function ResultPanel({ job, state, isVisible }) {
  const banners = state.errors
    .filter(({ target }) => target === ERROR_TARGETS.banner)
    .map(
      (error, index) =>
        html`<${ErrorMessage} controlId="${job.name}-banner-${index}" error=${error}>
          <button onClick=${error.retry}>Try again</button>
        <//>`,
    );
  return html`<div class="output">
    ${banners}
    ${
      state.result
        ? html`<${ResultReport} job=${job} state=${state} result=${state.result} isVisible=${isVisible} />`
        : html`<div class="placeholder">
            <h2>${job.title}</h2>
            <p>${job.introduction}</p>
            <p>Choose your own files, or press <b>Try an example</b>.</p>
          </div>`
    }
  </div>`;
}
