// The result of the hip job: Graf's lines on the measured frame, the measurements, and the checklist.

/** @import { Point } from "../model/types.js" */
/** @import { Figure } from "../graphics/figure.js" */
/** @import { HipData } from "../jobs/hip.js" */
/** @import { ViewProps } from "./result-panel.js" */
import { formatFixed, formatInterval } from "../model/format.js";
import { range } from "../vendor/d3.js";
import { html, useMemo } from "../vendor/preact.js";
import { Chart, CURVE_COLOUR } from "./chart.js";
import { FigureView } from "./figure-view.js";
import { Swatch } from "./swatch.js";

// The colours are those of the downloaded image.
const LINES = {
  baseline: { label: "Baseline", colour: "#ffd54a" },
  bony_roof: { label: "Bony roof (alpha)", colour: "#4fc3f7" },
  cartilage_roof: { label: "Cartilage roof (beta)", colour: "#ff8a65" },
};
const HEAD = { label: "Femoral head", colour: "#81e6a5" };
const LANDMARK = { colour: "#ffffff", radiusFraction: 0.006 }; // of the image's height
const ELLIPSE_SEGMENT_COUNT = 64;
const MEASUREMENTS = [
  { label: "Alpha", stem: "alpha", suffix: "deg", unit: "°" },
  { label: "Beta", stem: "beta", suffix: "deg", unit: "°" },
  { label: "Coverage", stem: "coverage", suffix: "pct", unit: "%" },
  { label: "Alpha 3D", stem: "alpha_3d", suffix: "deg", unit: "°" },
  { label: "Coverage 3D", stem: "coverage_3d", suffix: "pct", unit: "%" },
];
const CHECKLIST = {
  femoral_head: "Femoral head",
  bony_roof: "Bony roof",
  lower_limb: "Lower limb of the ilium",
  straight_ilium: "Straight ilium",
  parallel_ilium: "Ilium parallel to the probe",
  labrum: "Labrum",
  chondro_osseous_border: "Chondro-osseous border, unless flexed",
  middle_plane: "Middle of the acetabulum",
};

/**
 * @param {Point} centre
 * @param {number[]} radii
 * @returns {Point[]}
 */
function traceEllipse([x, y], [xRadius, yRadius]) {
  return range(ELLIPSE_SEGMENT_COUNT + 1).map((step) => {
    const angleRad = (2 * Math.PI * step) / ELLIPSE_SEGMENT_COUNT;
    return [x + xRadius * Math.cos(angleRad), y + yRadius * Math.sin(angleRad)];
  });
}

/**
 * Return the frame with its lines, and the legend of those that were found.
 * @param {any} reply
 * @param {ImageBitmap} image
 */
function createHipFigure({ image_box, lines, landmarks, head_radii_px, pixel_aspect_ratio }, image) {
  const [top, bottom, left, right] = image_box.map((/** @type {number} */ index) => index - 0.5);
  const curves = Object.entries(LINES).flatMap(([name, style]) =>
    lines?.[name] ? { ...style, points: lines[name] } : [],
  );
  if (head_radii_px) curves.push({ ...HEAD, points: traceEllipse(landmarks.head_centre, head_radii_px) });
  const radius = LANDMARK.radiusFraction * (bottom - top);
  const markers = Object.values(landmarks ?? {}).flatMap((point) =>
    point ? { colour: LANDMARK.colour, points: traceEllipse(point, [radius / pixel_aspect_ratio, radius]) } : [],
  );
  /** @type {Figure} */
  const figure = {
    image,
    xAxis: { label: "Column (px)", domain: [left, right] },
    yAxis: { label: "Row (px)", domain: [top, bottom] },
    aspectRatio: (bottom - top) / (right - left) / pixel_aspect_ratio,
    outlines: [...curves.map(({ points, colour }) => ({ points, colour })), ...markers],
  };
  return { figure, legend: curves };
}

/** @param {{ reply: any }} props */
function MeasurementTable({ reply }) {
  const rows = MEASUREMENTS.map(({ label, stem, suffix, unit }) => {
    const name = `${stem}_${suffix}`;
    return (
      reply[name] !== null &&
      html`<tr>
        <th scope="row">${label}${reply.simulation_only.includes(name) && " *"}</th>
        <td class="value">${formatFixed(reply[name], 1, unit)}</td>
        <td>${formatInterval(reply[`${stem}_interval_${suffix}`], unit)}</td>
      </tr>`
    );
  });
  return html`<section class="card">
    <table>
      <thead>
        <tr>
          <th scope="col">Measure</th>
          <th scope="col">Value</th>
          <th scope="col">90 % interval</th>
        </tr>
      </thead>
      <tbody>
        ${rows}
      </tbody>
    </table>
    ${reply.head_diameter_mm && html`<p class="hint">The head's diameter is ${formatFixed(reply.head_diameter_mm, 1, "mm")}.</p>`}
    <p class="hint">* Checked only in simulation.</p>
  </section>`;
}

/** @param {{ failures: string[] }} props */
function Checklist({ failures }) {
  const labels = { ...Object.fromEntries(failures.map((name) => [name, name.replaceAll("_", " ")])), ...CHECKLIST };
  const items = Object.entries(labels).map(([name, label]) => {
    const outcome = failures.includes(name) ? "failed" : "passed";
    return html`<li class=${outcome}>
      <span role="img" aria-label=${outcome}>${outcome === "failed" ? "✗" : "✓"}</span>${label}
    </li>`;
  });
  return html`<section class="card">
    <h3>Standard plane checklist</h3>
    <ul class="checklist">
      ${items}
    </ul>
  </section>`;
}

/** @param {{ reply: any }} props */
function PlaneScores({ reply }) {
  const { frames, frame_scores, standard_frame } = reply;
  const plot = useMemo(
    () => ({
      xLabel: "Frame",
      yLabel: "Plane score",
      xValues: frames,
      curves: [{ colour: CURVE_COLOUR, values: frame_scores }],
    }),
    [reply],
  );
  return html`<div class="tiles">
    <div class="viewer">
      <div class="readout">Each frame's plane score. The marker is at the measured frame.</div>
      <${Chart} plot=${plot} selectedIndex=${frames.indexOf(standard_frame)} />
    </div>
  </div>`;
}

/** @param {ViewProps<HipData>} props */
export function HipView({ data: { reply, image } }) {
  const drawing = useMemo(() => image && createHipFigure(reply, image), [reply]);
  const notice = html`<p class="notice">${reply.notice}</p>`;
  if (!drawing) return notice;
  const legend = drawing.legend.map(({ label, colour }) => html`<${Swatch} colour=${colour}>${label}<//>`);
  return html`${notice}
    <div class="stage">
      <div class="viewer">
        <div class="readout legend">${legend}</div>
        <${FigureView} figure=${drawing.figure} label="The measured frame, with Graf's lines and the femoral head" />
      </div>
      <div class="side">
        <${MeasurementTable} reply=${reply} />
        <${Checklist} failures=${reply.plane_failures} />
      </div>
    </div>
    ${reply.frames.length > 1 && html`<${PlaneScores} reply=${reply} />`}`;
}
