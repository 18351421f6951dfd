// Strain from a pair of RF frames, or from the best compression in a sequence.

/** @import { Job } from "../model/types.js" */
import { createDownloads } from "./downloads.js";
import { createIndexField, FRAME_RANGE } from "./fields.js";
import { CONTRAST_BOXES, createRfGroups, GEOMETRY_FIELDS, PAIR, PAIR_VARIABLES, STRAIN_FIELDS } from "./rf-fields.js";
import {
  createPairFields,
  describeMeanStrain,
  describePair,
  describeQuality,
  fetchMaps,
  MAP_FORMATS,
  PAIR_EXAMPLE,
} from "./rf.js";

const WINDOW = { ...createIndexField("window_samples", "Least-squares window", "none"), unit: "samples" };

/** @type {Job} */
export const STRAIN = {
  name: "strain",
  title: "Strain",
  introduction: "Map displacement and strain between two RF frames, and compare two boxes by their CNR and ratio.",
  submitLabel: "Measure strain",
  fileHint: "Two RF frames, before and after a compression; or one file that holds a whole compression",
  signal: "rf",
  takesPair: true,
  groups: [
    { fields: GEOMETRY_FIELDS },
    { title: "Frames", fields: [PAIR, FRAME_RANGE] },
    ...createRfGroups([...STRAIN_FIELDS, WINDOW], PAIR_VARIABLES),
  ],
  boxFields: CONTRAST_BOXES,
  needsAllBoxes: true,
  example: PAIR_EXAMPLE,

  async run(files, options, post) {
    const fields = { ...createPairFields(files), ...options };
    const isPair = fields.pre || fields.pair || fields.pre_variable || fields.post_variable;
    const request = { route: isPair ? "v1/strain" : "v1/strain/sequence", fields };
    const maps = await fetchMaps(post, request, "Measuring strain");
    return {
      headline: `Mean ${describeMeanStrain(maps)}`,
      detail: `${describeQuality(maps)} Compression is negative.`,
      warnings: maps.summary.warnings,
      facts: describePair(maps, fields),
      downloads: createDownloads(request, "strain", MAP_FORMATS),
      data: maps,
    };
  },
};
