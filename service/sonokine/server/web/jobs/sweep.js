// A sweep's angles and volume: from its images, a gyroscope or a tracker.

/** @import { Field, FormFields, Job, JobRequest, PostRequest, Report } from "../model/types.js" */
/** @import { ImageStack, Volume } from "../service/replies.js" */
import { formatEstimate, formatFixed, formatFrames, formatRounded } from "../model/format.js";
import { ServiceError } from "../service/client.js";
import { decodeImageStack, decodeJson, decodeVolume } from "../service/replies.js";
import { extent } from "../vendor/d3.js";
import { createDownloads } from "./downloads.js";
import { createQuantityField, MODEL } from "./fields.js";
import { describeScaleSource, getFileName, postSweep } from "./sweep-requests.js";
import { CALIBRATION_FIELDS, IMAGE_GROUP, MOTION_FIELDS, PROFILE, SCALE_FIELDS, SENSOR_GROUP } from "./sweep-fields.js";

/**
 * @typedef {object} SweepData
 * @property {{ trajectory: any, frames: ImageStack, isSlide: boolean } | null} motion Null for a tracked sweep.
 * @property {Volume | null} volume Null if the probe did not move, or its tracker is ignored.
 */

// A fan's axis lies within about this many image depths of the image's centre, even in a motorised probe.
const MAX_FAN_LEVER_DEPTHS = 3;
const VOLUME_FORMATS = { nrrd: "Volume NRRD", "nii.gz": "Volume NIfTI" };
const ANGLES_FORMATS = { csv: "CSV", json: "JSON", "igs.mha": "Slicer sequence" };
const VOXEL_SIZE = {
  ...createQuantityField("voxel_mm", "Voxel size", "mm", [0.005, 20], "automatic"),
  skipsCalibration: true,
};
/** @type {Field} */
const IGNORE_TRACKER = {
  name: "ignores_tracker",
  label: "Ignore the tracker (no volume)",
  control: "checkbox",
  skipsCalibration: true,
};
/** @type {Field} */
const MIRROR = { name: "mirror", label: "Mirror the sweep", control: "checkbox", skipsCalibration: true };

/**
 * Request the volume. Only the service can tell whether a file holds a tracker's poses, so this request comes first.
 * @param {PostRequest} post
 * @param {JobRequest} request
 * @returns {Promise<{ request: JobRequest, volume: Volume | null }>} The request is the one that was accepted.
 */
async function fetchVolume(post, request) {
  try {
    const reply = await postSweep(post, request, "Building the volume");
    return { request: reply.request, volume: decodeVolume(reply.content) };
  } catch (error) {
    if (error instanceof ServiceError && error.code === "no_motion") return { request, volume: null };
    throw error;
  }
}

/**
 * @param {JobRequest} request
 * @param {Volume} volume
 * @returns {Report<SweepData>}
 */
function createTrackedReport(request, volume) {
  const { summary, sizes, voxelMm } = volume;
  const calibrationName = getFileName(request.fields.image_to_probe);
  return {
    headline: `Tracked volume, ${sizes.map((size) => formatFixed((size - 1) * voxelMm, 0)).join(" × ")} mm`,
    detail: "The axes are the tracker's. No anatomical orientation is claimed.",
    warnings: summary.warnings,
    facts: {
      Frames: formatFrames(summary.frames),
      Scale: `${formatRounded(voxelMm, "mm")} a voxel${calibrationName && `, placed by ${calibrationName}`}`,
      Motion: `a tracker's poses, from ${getFileName(request.fields.poses) || "the file"}`,
      Profile: "not used with a tracker",
    },
    downloads: createDownloads(request, "volume", VOLUME_FORMATS),
    data: { motion: null, volume },
  };
}

/**
 * Return the headline and the detail, in degrees for a fan and in millimetres for a slide.
 * @param {any} trajectory
 */
function describeExtent(trajectory) {
  const [minTravelMm = 0, maxTravelMm = 0] = extent(/** @type {number[]} */ (trajectory.travel_mm));
  const travelMm = maxTravelMm - minTravelMm;
  const maxFanTravelMm = MAX_FAN_LEVER_DEPTHS * trajectory.region_mm[0] * ((trajectory.extent_deg * Math.PI) / 180);
  const isSlide = travelMm > maxFanTravelMm;
  const angle = formatEstimate(trajectory.extent_deg, trajectory.extent_interval_deg, "°");
  const travel = formatEstimate(travelMm, trajectory.travel_interval_mm, "mm");
  if (!travelMm) return { isSlide, headline: "No probe motion", detail: "The sweep spans no volume." };
  const otherExtent = isSlide ? `Rotation ${angle}` : `Travel ${travel}`;
  return {
    isSlide,
    headline: isSlide ? `Slide of ${travel}` : `Fan of ${angle}`,
    detail: `${otherExtent}. The frames and the volume may be a mirror image.`,
  };
}

/**
 * @param {any} trajectory
 * @param {FormFields} fields
 * @returns {Record<string, string>}
 */
function describeEstimate({ frames, pixel_mm, region_mm, calibrated, imu_offset_s, model }, fields) {
  const pixelSize = [...new Set(/** @type {number[]} */ (pixel_mm).map((size) => formatRounded(size)))].join(" × ");
  return {
    Frames: formatFrames(frames),
    Scale: `${pixelSize} mm a pixel, from ${describeScaleSource(fields)}; the region is ${formatRounded(region_mm[0], "mm")} deep`,
    Motion: fields.imu
      ? `the gyroscope in ${getFileName(fields.imu)}, offset ${formatFixed(imu_offset_s, 2, "s")}`
      : "from the images alone",
    Profile: getFileName(fields.profile) || (calibrated ? "none" : "none, so not calibrated"),
    Model: model.name,
  };
}

/** @type {Job} */
export const SWEEP = {
  name: "sweep",
  title: "Sweep",
  introduction:
    "Find each frame's angle in a fan or a slide, and build its volume. A gyroscope or a tracker is optional.",
  submitLabel: "Measure sweep",
  fileHint: "A DICOM cine, a video, an array or single images; with any gyroscope CSV or PLUS XML",
  signal: "bmode",
  groups: [
    { fields: [...SCALE_FIELDS, PROFILE] },
    { ...SENSOR_GROUP, fields: [...SENSOR_GROUP.fields, IGNORE_TRACKER] },
    IMAGE_GROUP,
    { title: "Method", fields: [...MOTION_FIELDS, VOXEL_SIZE, MODEL, MIRROR] },
  ],
  calibrationFields: CALIBRATION_FIELDS,
  example: { fileNames: ["sweep.npz"], values: {} },

  async run(files, { ignores_tracker, ...options }, post) {
    /** @type {JobRequest} */
    const volumeRequest = { route: "v1/volume", fields: { sweep: files, ...options } };
    const { request, volume } = ignores_tracker
      ? { request: volumeRequest, volume: null }
      : await fetchVolume(post, volumeRequest);
    if (volume && !volume.summary.model) return createTrackedReport(request, volume);

    const { voxel_mm, poses, image_to_probe, ...fields } = request.fields;
    const route = "v1/angles";
    const trajectory = decodeJson(await post({ route, fields }, "Finding the angles"));
    const sequence = await post({ route, fields: { ...fields, format: "igs.mha" } }, "Fetching the frames");
    const { isSlide, ...summary } = describeExtent(trajectory);
    return {
      ...summary,
      warnings: trajectory.warnings,
      facts: describeEstimate(trajectory, fields),
      downloads: [
        ...createDownloads({ route, fields }, "angles", ANGLES_FORMATS),
        ...(volume ? createDownloads(request, "volume", VOLUME_FORMATS) : []),
      ],
      data: { motion: { trajectory, frames: decodeImageStack(sequence), isSlide }, volume },
    };
  },
};
