// The result of the strain and modulus jobs: a map, and the contrast between two boxes on it.

/** @import { Job, JobState, Result } from "../model/types.js" */
/** @import { MapSet } from "../model/maps.js" */
/** @import { ViewProps } from "./result-panel.js" */
import { exportFigure } from "../graphics/image-export.js";
import { createMapDisplay } from "../graphics/map-figure.js";
import { describeContrast } from "../model/contrast.js";
import { html, useMemo } from "../vendor/preact.js";
import { BoxEditor } from "./box-editor.js";
import { MapControls, MapViewer } from "./map-viewer.js";

/**
 * Return the map that is on screen as a PNG file, with its boxes, their contrast and the result's facts.
 * @param {Job} job
 * @param {JobState} state
 */
export function exportMapImage(job, state) {
  const { maps, layer, frameIndex, boxes, figure } = createMapDisplay(job, state);
  const { headline, detail, facts, warnings } = /** @type {Result} */ (state.result);
  const { Files, ...otherFacts } = facts; // a file's name may be a patient's
  const caption = [
    ...(maps.summary.curves
      ? [`Frame ${maps.summary.frames[frameIndex]} is shown.`]
      : describeContrast(maps, layer, boxes)),
    ...boxes.flatMap(({ field, box, warning }) => (box ? `${field.label} box ${box.join(", ")}. ${warning}` : [])),
    `${headline}. ${detail}`,
    Object.entries(otherFacts)
      .map(([label, text]) => `${label}: ${text}.`)
      .join(" "),
    ...warnings,
  ];
  return exportFigure(figure, caption, `${layer.name}.png`);
}

/** @param {ViewProps<MapSet>} props */
export function MapView({ job, state, data: maps, isStale }) {
  const { view } = state;
  const display = useMemo(() => createMapDisplay(job, state), [maps, view]);
  const contrastLines = useMemo(() => describeContrast(maps, display.layer, display.boxes), [display]);
  return html`<div class="stage">
    <${MapViewer} job=${job} view=${view} display=${display} isStale=${isStale} />
    <div class="side">
      <${MapControls} job=${job} view=${view} display=${display} />
      <${BoxEditor} job=${job} view=${view} title="Contrast" boxes=${display.boxes} isStale=${isStale}>
        ${contrastLines.map((line, index) => html`<p class=${index ? "hint" : "value"}>${line}</p>`)}
      <//>
    </div>
  </div>`;
}
