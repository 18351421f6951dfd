// The controls of the jobs that take a B-mode sweep.

/** @import { Field, FieldGroup } from "../model/types.js" */
import { createIndexParser, parseDepth, parsePixelSize } from "../model/parsing.js";
import { createQuantityField, FRAME_AXIS, FRAME_RANGE, VARIABLE } from "./fields.js";

const parseFrameList = createIndexParser(() => true, "frames such as 40, 85; or none");
const KNOWN_FAN = createQuantityField("extent_deg", "Known fan", "°", [0.1, 180]);
const KNOWN_SLIDE = createQuantityField("extent_mm", "Known slide", "mm", [0.1, 2000]);

/** @type {Field[]} */
export const SCALE_FIELDS = [
  { ...createQuantityField("depth_mm", "Image depth", "mm", [2, 400], "from file"), parse: parseDepth },
  { ...createQuantityField("pixel_mm", "Pixel size", "mm", [0.002, 5], "from file"), parse: parsePixelSize },
];

/** @type {Field} */
export const PROFILE = {
  name: "profile",
  label: "Probe profile",
  control: "file",
  filePattern: /^(?!.*(pose|angles)).*\.json$/i,
  describesProbe: true,
  skipsCalibration: true,
};

/** @type {Field[]} */
export const CALIBRATION_FIELDS = [KNOWN_FAN, KNOWN_SLIDE].map((field) => ({
  ...field,
  name: `calibration_${field.name}`,
  parameter: field.name,
}));

/** @type {FieldGroup} */
export const SENSOR_GROUP = {
  title: "Gyroscope or tracker",
  fields: [
    {
      name: "imu",
      label: "Gyroscope file",
      control: "file",
      filePattern: /^(?!.*(pose|track|tform|calib|angles)).*\.[ct]sv$/i,
    },
    createQuantityField("frame_rate_hz", "Frame rate", "Hz", [0.5, 2000], "from file"),
    createQuantityField("imu_offset_s", "Sensor offset", "s", [-1e11, 1e11], "estimated"),
    { name: "imu_to_image", label: "Sensor mounting", placeholder: "9 numbers" },
    {
      name: "poses",
      label: "Tracker poses",
      control: "file",
      filePattern: /poses?\.npy$|^(?!.*calib).*(pose|track|tform|angles).*\.(csv|txt|json)$/i,
    },
    {
      name: "image_to_probe",
      label: "Tracker calibration",
      control: "file",
      filePattern: /\.xml$|calib.*\.(csv|txt)$/i,
    },
  ],
};

/** @type {FieldGroup} */
export const IMAGE_GROUP = {
  title: "Frames and image",
  fields: [
    FRAME_RANGE,
    {
      name: "probe_side",
      label: "Probe side",
      choices: { "": "usual (top)", top: "top", left: "left", right: "right", bottom: "bottom" },
    },
    {
      name: "crop",
      label: "Crop",
      unit: "px",
      placeholder: "automatic",
      parse: createIndexParser(({ length }) => length === 4, "four whole numbers: top, bottom, left, right"),
    },
    VARIABLE,
    FRAME_AXIS,
  ],
};

/** @type {Field[]} */
export const MOTION_FIELDS = [
  createQuantityField("pivot_mm", "Pivot depth", "mm", [-1000, 400], "0 is the skin"),
  {
    name: "reversal_frames",
    label: "Reversal frames",
    placeholder: "detected",
    parse: (text) => (text.toLowerCase() === "none" ? "none" : parseFrameList(text)),
  },
  { ...KNOWN_FAN, label: "Scale to angle", skipsCalibration: true },
  { ...KNOWN_SLIDE, label: "Scale to travel", skipsCalibration: true },
];
