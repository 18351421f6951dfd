// Young's modulus from a pair of RF frames.

/** @import { Field, Job } from "../model/types.js" */
import { createDownloads } from "./downloads.js";
import { createQuantityField } from "./fields.js";
import { CONTRAST_BOXES, createRfGroups, GEOMETRY_FIELDS, PAIR, PAIR_VARIABLES } from "./rf-fields.js";
import {
  createPairFields,
  describeMeanStrain,
  describePair,
  describeQuality,
  fetchMaps,
  MAP_FORMATS,
  PAIR_EXAMPLE,
} from "./rf.js";

const BACKGROUND_MODULUS = createQuantityField("background_kpa", "Background", "kPa", [0.001, 1e7], "unknown");
/** @type {Field} */
const DEPTH_CORRECTION = { name: "depth_correction", label: "Depth correction", choices: { "": "auto", off: "off" } };

/** @type {Job} */
export const MODULUS = {
  name: "modulus",
  title: "Modulus",
  introduction: "Fit an elastic model to two RF frames of a compression, and map the relative Young's modulus.",
  submitLabel: "Measure modulus",
  fileHint: "Two RF frames, before and after a compression; or one file that holds both",
  signal: "rf",
  takesPair: true,
  groups: [
    { fields: [...GEOMETRY_FIELDS, BACKGROUND_MODULUS, PAIR] },
    ...createRfGroups([DEPTH_CORRECTION], PAIR_VARIABLES),
  ],
  boxFields: CONTRAST_BOXES.map((field) => ({ ...field, changesResult: field.name === "background" })),
  example: PAIR_EXAMPLE,

  async run(files, options, post) {
    const fields = { ...createPairFields(files), ...options };
    const request = { route: "v1/modulus", fields };
    const maps = await fetchMaps(post, request, "Fitting the modulus");
    const { summary } = maps;
    const reference = fields.background ? "the background box" : "the frame";
    return {
      headline: `Young's modulus, relative to ${reference}`,
      detail: `Mean ${describeMeanStrain(maps)}. ${describeQuality(maps)}`,
      warnings: summary.warnings,
      assumptions: summary.assumptions,
      facts: describePair(maps, fields),
      downloads: createDownloads(request, "modulus", MAP_FORMATS),
      data: maps,
    };
  },
};
