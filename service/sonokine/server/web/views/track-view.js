// The result of the track job: a map for each frame, and each region's curve.

/** @import { MapSet } from "../model/maps.js" */
/** @import { MapDisplay } from "../graphics/map-figure.js" */
/** @import { ViewProps } from "./result-panel.js" */
import { createMapDisplay } from "../graphics/map-figure.js";
import { changeView } from "../model/actions.js";
import { selectUsableBoxes } from "../model/boxes.js";
import { formatFixed } from "../model/format.js";
import { getBoxValues, getLayerLabel } from "../model/maps.js";
import { mean } from "../vendor/d3.js";
import { html, useMemo } from "../vendor/preact.js";
import { BoxEditor } from "./box-editor.js";
import { Chart, CURVE_COLOUR } from "./chart.js";
import { MapControls, MapViewer } from "./map-viewer.js";
import { Player } from "./player.js";
import { Swatch } from "./swatch.js";

/**
 * Return the mean of the displayed map in each usable region, or else in the whole frame. A lost frame has none.
 * @param {MapDisplay} display
 */
function createPlot({ maps, layer, boxes }) {
  const { arrays, summary, frameShape } = maps;
  const frames = /** @type {number[]} */ (summary.frames);
  const regions = selectUsableBoxes(boxes);
  const wholeFrame = {
    field: { label: "Whole frame (grey included)", colour: CURVE_COLOUR },
    box: [0, frameShape[0], 0, frameShape[1]],
  };
  return {
    xLabel: arrays.time_s ? "Time (s)" : "Frame",
    yLabel: getLayerLabel(layer),
    xValues: arrays.time_s ? [...arrays.time_s.values] : frames,
    curves: (regions.length ? regions : [wholeFrame]).map(({ field, box }) => ({
      label: field.label,
      colour: field.colour,
      values: frames.map((frame, index) =>
        summary.lost_frames.includes(frame)
          ? null
          : layer.unitFactor * (mean(getBoxValues(maps, layer.name, index, box)) ?? 0),
      ),
    })),
  };
}

/** @param {ViewProps<MapSet>} props */
export function TrackView({ job, state, data: maps, isStale, isVisible }) {
  const { view } = state;
  const display = useMemo(() => createMapDisplay(job, state), [maps, view]);
  const { layer, frameIndex } = display;
  const plot = useMemo(() => createPlot(display), [layer, view.boxes]);
  const selectFrame = (/** @type {number} */ index) => changeView(job, { frameIndex: index });
  const legend = plot.curves.map(({ label, colour, values }) => {
    const value = values[frameIndex];
    const valueText = value === null ? "lost" : formatFixed(value, 2, layer.unit);
    return html`<${Swatch} colour=${colour}>${label} ${!isStale && valueText}<//>`;
  });
  const omissions = display.boxes.map(
    ({ field, warning }) => warning && html`<${Swatch} colour=${field.colour}>${field.label}: no confidence<//>`,
  );
  return html`<div class="stage halves">
      <${MapViewer} job=${job} view=${view} display=${display} isStale=${isStale}>
        <${Player}
          frames=${maps.summary.frames}
          frameIndex=${frameIndex}
          rateHz=${maps.summary.frame_rate_hz}
          isVisible=${isVisible}
          onSelect=${selectFrame}
        />
      <//>
      <div class="side">
        <div class="viewer">
          <div class="readout legend">${legend}${omissions}</div>
          <${Chart} plot=${plot} selectedIndex=${frameIndex} onSelect=${selectFrame} />
        </div>
        <${MapControls} job=${job} view=${view} display=${display} />
      </div>
    </div>
    <${BoxEditor} job=${job} view=${view} title="Regions" boxes=${display.boxes} isStale=${isStale} />`;
}
