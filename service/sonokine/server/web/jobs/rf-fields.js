// The controls of the jobs that take RF frames.

/** @import { BoxField, Field, FieldGroup } from "../model/types.js" */
import { createIndexParser } from "../model/parsing.js";
import { createIndexField, createQuantityField, FRAME_AXIS, MODEL, VARIABLE } from "./fields.js";

const RAW_TYPES = ["int8", "uint8", "int16", "uint16", "int32", "float32", "float64", "complex64", "complex128"];

/** @type {BoxField[]} */
export const CONTRAST_BOXES = [
  { name: "target", label: "Target", parameter: "target", colour: "#ff5d5d" },
  { name: "background", label: "Background", parameter: "background", colour: "#ffffff" },
];

export const GEOMETRY_FIELDS = [
  createQuantityField("sampling_mhz", "Sampling rate", "MHz", [0.1, 2000], "from file"),
  createQuantityField("pitch_mm", "Line spacing", "mm", [0.002, 10], "from file"),
];

/** @type {Field} */
export const PAIR = {
  name: "pair",
  label: "Two frames",
  placeholder: "such as 0, 3",
  parse: createIndexParser(({ length }) => length === 2, "two frames, such as 0, 3. Frames count from 0"),
};

/** @type {Field[]} */
export const PAIR_VARIABLES = [
  { name: "pre_variable", label: "Array before", placeholder: "automatic" },
  { name: "post_variable", label: "Array after", placeholder: "automatic" },
];

/** @type {Field[]} */
export const STRAIN_FIELDS = [
  { name: "units", label: "Displacement unit", choices: { "": "samples, lines", mm: "mm" } },
  {
    name: "strain_tensor",
    label: "Strain tensor",
    choices: { "": "infinitesimal", "green-lagrange": "Green-Lagrange" },
  },
];

/**
 * Return the collapsed groups of an RF job.
 * @param {Field[]} methodFields The job's own options.
 * @param {Field[]} layoutFields The job's own ways to find frames in a file.
 * @returns {FieldGroup[]}
 */
export function createRfGroups(methodFields, layoutFields) {
  return [
    {
      title: "Probe and IQ",
      fields: [
        createQuantityField("radius_mm", "Probe radius", "mm", [0, 1000], "linear"),
        createQuantityField("line_spacing_deg", "Line angle", "°", [0.001, 20]),
        createQuantityField("sound_speed_m_s", "Sound speed", "m/s", [300, 7000], "1540"),
        createQuantityField("centre_mhz", "IQ frequency", "MHz", [0.1, 500], "from file"),
        {
          name: "iq_layout",
          label: "IQ layout",
          choices: { "": "from file", interleaved: "interleaved", lines: "lines", "last-axis": "last-axis" },
        },
      ],
    },
    {
      title: "File layout",
      fields: [
        VARIABLE,
        FRAME_AXIS,
        ...layoutFields,
        { name: "depth_axis", label: "Depth axis", choices: { "": "automatic", 0: "first (0)", 1: "second (1)" } },
        {
          name: "raw_shape",
          label: "Raw shape",
          placeholder: "256 × 2048",
          parse: createIndexParser(({ length }) => length >= 2 && length <= 4, "2 to 4 sizes, slowest axis first"),
        },
        {
          name: "raw_type",
          label: "Raw type",
          choices: { "": "not raw", ...Object.fromEntries(RAW_TYPES.map((type) => [type, type])) },
        },
        { ...createIndexField("raw_offset_bytes", "File header", "0"), unit: "bytes" },
        { ...createIndexField("raw_frame_header_bytes", "Frame header", "0"), unit: "bytes" },
      ],
    },
    { title: "Method", fields: [...methodFields, MODEL] },
  ];
}
