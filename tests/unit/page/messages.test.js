import assert from "node:assert/strict";
import { test } from "node:test";
import { SWEEP } from "#web/jobs/sweep.js";
import { listFields } from "#web/model/job-state.js";
import { describeError, translateMessage } from "#web/model/messages.js";
import { ServiceError } from "#web/service/client.js";

const FIELDS = listFields(SWEEP);

test("API names become labels, except in a file's name and in ordinary text", () => {
  const message = "The profile of depth_mm.dcm needs pivot_mm=0. Give crop, or omit imu.";
  assert.equal(
    translateMessage(message, FIELDS, [new File([], "depth_mm.dcm")]),
    "The profile of depth_mm.dcm needs “Pivot depth” = 0. Give “Crop”, or omit “Gyroscope file”.",
  );
});

test("a validator's words are not shown", () => {
  const problem = { status: 422, code: "invalid_option", field: "imu_to_image" };
  const error = new ServiceError("imu_to_image: Value should have at least 9 items after validation.", problem);
  const { target, message } = describeError(error, FIELDS, []);
  assert.equal(target, "imu_to_image");
  assert.doesNotMatch(message, /validation|imu_to_image/);
});

test("a full queue is not blamed on a control", () => {
  const error = new ServiceError("The queue is full.", { status: 503, code: "queue_full" });
  assert.equal(describeError(error, FIELDS, []).target, "banner");
});
