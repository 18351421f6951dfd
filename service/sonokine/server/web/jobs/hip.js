// Graf's angles and the femoral head's coverage, from a still or a sweep.

/** @import { Field, FormFields, Job } from "../model/types.js" */
import { formatFixed } from "../model/format.js";
import { decodeJson } from "../service/replies.js";
import { createDownloads } from "./downloads.js";
import { createQuantityField, MODEL } from "./fields.js";
import { IMAGE_GROUP, MOTION_FIELDS, PROFILE, SCALE_FIELDS, SENSOR_GROUP } from "./sweep-fields.js";
import { describeScaleSource, getFileName, postSweep } from "./sweep-requests.js";

/**
 * @typedef {object} HipData
 * @property {any} reply The JSON of /v1/hip.
 * @property {ImageBitmap | null} image The joint's neighbourhood, without burned-in text; null if there is no hip.
 */

const AGE = createQuantityField("age_weeks", "Age", "weeks", [0, 104], "unknown");
/** @type {Field} */
const CRANIAL_SIDE = {
  name: "cranial_side",
  label: "Cranial side",
  choices: { "": "automatic", left: "left", right: "right", top: "top", bottom: "bottom" },
};

/** @param {any} reply */
function describeFinding({ reason, standard_plane, graf_types, alpha_deg, coverage_pct }) {
  if (reason) return { headline: "No measurement", detail: reason };
  const values = [
    ...(alpha_deg === null ? [] : [`alpha ${formatFixed(alpha_deg, 1, "°")}`]),
    ...(coverage_pct === null ? [] : [`coverage ${formatFixed(coverage_pct, 1, "%")}`]),
  ].join(", ");
  if (!standard_plane) return { headline: `Not a standard plane: ${values}`, detail: "No Graf type is given." };
  const detail = graf_types.length
    ? `The intervals allow Graf type ${new Intl.ListFormat("en", { type: "disjunction" }).format(graf_types)}.`
    : "The evidence supports no Graf type.";
  return { headline: `Standard plane: ${values}`, detail };
}

/**
 * @param {any} reply
 * @param {FormFields} fields
 * @returns {Record<string, string>}
 */
function describeInput(reply, fields) {
  const isStill = reply.frame_count === 1;
  const selection = reply.standard_frame === null ? "" : `; frame ${reply.standard_frame} was measured`;
  return {
    Frames: isStill ? "one still" : `${reply.frames.length} of ${reply.frame_count} were surveyed${selection}`,
    Scale: reply.head_diameter_mm === null ? "none used" : `from ${describeScaleSource(fields)}`,
    ...(reply.hip_found && { Sides: `cranial ${reply.cranial_side}, probe ${reply.probe_side}` }),
    ...(reply.pose_source && { Motion: reply.pose_source, Profile: getFileName(fields.profile) || "none" }),
    Model: reply.model.name,
  };
}

/** @type {Job} */
export const HIP = {
  name: "hip",
  title: "Hip",
  introduction: "Check an infant hip's plane, and measure Graf's angles and coverage. For research, not for diagnosis.",
  submitLabel: "Measure hip",
  fileHint: "One coronal still, or a fan over the hip: DICOM, an image, a video or an array",
  signal: "bmode",
  groups: [
    { fields: [AGE, CRANIAL_SIDE] },
    { title: "Scale and profile", fields: [...SCALE_FIELDS, PROFILE] },
    SENSOR_GROUP,
    IMAGE_GROUP,
    { title: "Method", fields: [...MOTION_FIELDS, MODEL] },
  ],
  example: { fileNames: ["hip.png"], values: {} },

  async run(files, options, post) {
    const fields = { sweep: files, ...options, image: "true" };
    const { request, content } = await postSweep(post, { route: "v1/hip", fields }, "Measuring the hip");
    const reply = decodeJson(content);
    const image = reply.image_png && (await createImageBitmap(new Blob([Uint8Array.fromBase64(reply.image_png)])));
    return {
      ...describeFinding(reply),
      warnings: reply.warnings.filter((/** @type {string} */ warning) => warning !== reply.reason),
      facts: describeInput(reply, request.fields),
      downloads: createDownloads({ ...request, fields: { ...request.fields, image: "" } }, "hip", {
        png: "Image",
        json: "JSON",
      }),
      data: { reply, image },
    };
  },
};
