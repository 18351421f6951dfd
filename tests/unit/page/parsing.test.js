import assert from "node:assert/strict";
import { test } from "node:test";
import { JOBS } from "#web/jobs/index.js";
import { listFields } from "#web/model/job-state.js";
import { parseValues } from "#web/model/parsing.js";

const FIELDS = JOBS.flatMap(listFields);

function parseText(name, text) {
  const { formFields, errors } = parseValues([FIELDS.find((field) => field.name === name)], { [name]: text });
  return { value: formFields[name], error: errors[0] };
}

for (const [name, text, expected] of [
  ["pitch_mm", "0,15", "0.15"],
  ["pitch_mm", " 150 µm ", "0.15"],
  ["sampling_mhz", "40MHz", "40"],
  ["sampling_mhz", "40e6 Hz", "40"],
  ["depth_mm", "40 mm", "40"],
  ["depth_mm", "4,5 cm", "45"],
  ["depth_mm", "15 mm", "15"],
  ["pivot_mm", "−20", "-20"],
  ["pixel_mm", "0,15", "0.15"],
  ["pixel_mm", "0,15 mm", "0.15"],
  ["pixel_mm", "0.1,0.2", "0.1, 0.2"],
  ["pixel_mm", "0,1; 0,2", "0.1, 0.2"],
  ["pixel_mm", "100 x 200 um", "0.1, 0.2"],
  ["frame_range", "5-20", "5,20"],
  ["frame_range", "5 – 20", "5,20"],
  ["frame_range", "5 to 20", "5,20"],
  ["frame_range", "5, 20", "5,20"],
  ["raw_shape", "256×2048", "256,2048"],
  ["reversal_frames", "None", "none"],
  ["depth_mm", "  ", undefined],
]) {
  test(`${name} reads "${text}" as ${expected}`, () => {
    assert.deepEqual(parseText(name, text), { value: expected, error: undefined });
  });
}

for (const [name, text, expected] of [
  ["sampling_mhz", "40000000", /out of range. Enter 0.1 to 2000 MHz/],
  ["sampling_mhz", "40 mm", /“mm” is not a unit of this field/],
  ["pitch_mm", "0.1.2", /Enter one number, in mm/],
  ["sound_speed_m_s", "1,540", /thousands or decimals/],
  ["depth_mm", "4,5", /Is that centimetres/],
  ["pixel_mm", "1 2 3", /one size, or a height and a width/],
  ["frame_range", "20-5", /the first and then the last/],
  ["frame_range", "-5", /the first and then the last/],
  ["frame_range", "1.5-3", /the first and then the last/],
]) {
  test(`${name} refuses "${text}"`, () => assert.match(parseText(name, text).error.message, expected));
}

test("each suggestion for a depth is accepted", () => {
  const { suggestions } = parseText("depth_mm", "4,5").error;
  assert.deepEqual(
    suggestions.map((text) => parseText("depth_mm", text).value),
    ["45", "4.5"],
  );
});
