import assert from "node:assert/strict";
import { test } from "node:test";
import { createProjection } from "#web/graphics/projection.js";

function assertClose(actual, expected) {
  expected.forEach((value, index) => assert.ok(Math.abs(actual[index] - value) < 1e-9, `${actual} is not ${expected}`));
}

test("a sector spans its arc, and a point maps back to its sample and line", () => {
  // 60° on a radius of 50 mm, and 100 mm deep.
  const summary = { sector: { radius_mm: 50, line_spacing_deg: 0.5 }, depth_over_width: 0.7 };
  const projection = createProjection({ summary, frameShape: [1000, 120], spacingMm: [0.1] });
  assertClose(projection.xAxis.domain, [-75, 75]);
  assertClose(projection.yAxis.domain, [50 * Math.cos(Math.PI / 6) - 50, 100]);
  assertClose(projection.getIndices(...projection.getPoint(700, 15)), [700, 15]);
});
