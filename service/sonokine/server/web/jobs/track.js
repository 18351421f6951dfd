// Strain over time, through an RF cine.

/** @import { Job } from "../model/types.js" */
import { formatFixed, formatFrames } from "../model/format.js";
import { createDownloads } from "./downloads.js";
import { createIndexField, createQuantityField, FRAME_RANGE } from "./fields.js";
import { createRfGroups, GEOMETRY_FIELDS, STRAIN_FIELDS } from "./rf-fields.js";
import { describeMeanStrain, describeQuality, describeScale, fetchMaps } from "./rf.js";

const DISPLAYED_MAP_SIDE = "224"; // seven maps of the longest cine then stay within the limit of a reply
const REGION_COLOURS = { A: "#ff5d5d", B: "#ffa726", C: "#e879f9", D: "#38bdf8" };
const FRAME_RATE = createQuantityField("frame_rate_hz", "Frame rate", "Hz", [0.001, 1e6], "from file");
const REFERENCE_FRAME = createIndexField("reference_frame", "Reference frame", "the first");
const MAP_SIDE = { ...createIndexField("max_map_side", "Largest map side", "all points"), unit: "points" };

/** @type {Job} */
export const TRACK = {
  name: "track",
  title: "Strain over time",
  introduction: "Follow tissue through an RF cine. Play its maps, and draw regions to plot their curves.",
  submitLabel: "Track strain",
  fileHint: "An RF cine: one file that holds its frames, or one file for each frame",
  signal: "rf",
  groups: [
    { fields: [...GEOMETRY_FIELDS, FRAME_RATE, FRAME_RANGE] },
    ...createRfGroups([REFERENCE_FRAME, MAP_SIDE, ...STRAIN_FIELDS], []),
  ],
  boxFields: Object.entries(REGION_COLOURS).map(([name, colour]) => ({
    name,
    label: `Region ${name}`,
    parameter: "regions",
    colour,
  })),
  example: { fileNames: ["press.npz"], values: {} },

  async run(files, options, post) {
    const request = { route: "v1/strain/track", fields: { frames: files, ...options } };
    const displayedFields = { max_map_side: DISPLAYED_MAP_SIDE, ...request.fields };
    const maps = await fetchMaps(post, { ...request, fields: displayedFields }, "Tracking strain");
    const { summary } = maps;
    const frameRate = summary.frame_rate_hz ? `, at ${formatFixed(summary.frame_rate_hz, 1, "Hz")}` : "";
    return {
      headline: `Peak mean ${describeMeanStrain(maps)}, at frame ${summary.peak_frame}`,
      detail: `${describeQuality(maps)} Totals are from frame ${summary.reference_frame}.`,
      warnings: summary.warnings,
      facts: {
        Frames: formatFrames(summary.frames) + frameRate,
        Scale: describeScale(maps, options),
        Model: summary.model.name,
      },
      downloads: createDownloads(request, "track", { csv: "Curves", mp4: "Video", npz: "NumPy", mat: "MATLAB" }),
      data: maps,
    };
  },
};
