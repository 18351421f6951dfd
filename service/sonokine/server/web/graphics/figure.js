// An image between labelled axes, with outlines and a colour bar. The screen and the saved image both use this.

/** @import { Point } from "../model/types.js" */
import { interpolateViridis, scaleLinear, scaleLog } from "../vendor/d3.js";

/** @typedef {{ label: string, domain: number[] }} Axis The domain starts at the left, or at the top. */

/**
 * @typedef {object} Outline
 * @property {Point[]} points In the axes' units.
 * @property {string} colour
 * @property {string} [label] Is drawn at the first point.
 */

/**
 * @typedef {object} Figure
 * @property {CanvasImageSource} image It spans both domains.
 * @property {Axis} xAxis
 * @property {Axis} yAxis
 * @property {number} [aspectRatio] Height over width, where the axes' units differ.
 * @property {Outline[]} [outlines]
 * @property {Axis & { isLogarithmic: boolean }} [colourBar]
 */

/** @typedef {ReturnType<typeof computeLayout>} Layout */

export const FIGURE_BACKGROUND = "#0e141b";
const AXIS_COLOUR = "#b8c4d2";
const FONT = "12px system-ui, sans-serif";
// All in CSS pixels.
const MARGIN = { left: 56, right: 16, top: 12, bottom: 40 };
const COLOUR_BAR = { gap: 14, width: 12, margin: 76, labelOffset: 66 };
const TICK = { length: 4, labelOffset: 7, spacing: 60 };
const AXIS_LABEL_OFFSET = { x: 30, y: 46 };
const OUTLINE = { width: 2, haloWidth: 4, haloColour: "#000000aa" };
const TAG = { height: 15, padding: 3 };
const MAX_LINEAR_TICK_RATIO = 6; // a logarithmic scale with a smaller ratio of its limits has evenly spaced values

/** @param {Axis} axis */
function getSpan({ domain }) {
  return Math.abs(domain[1] - domain[0]);
}

/**
 * Centre the largest plot area that fits in `width` by `height` pixels.
 * @param {Figure} figure
 * @param {number} width
 * @param {number} height
 */
export function computeLayout({ xAxis, yAxis, aspectRatio, colourBar }, width, height) {
  const ratio = aspectRatio ?? getSpan(yAxis) / getSpan(xAxis);
  const freeWidth = width - MARGIN.left - MARGIN.right - (colourBar ? COLOUR_BAR.margin : 0);
  const freeHeight = height - MARGIN.top - MARGIN.bottom;
  const areaWidth = Math.max(1, Math.min(freeWidth, freeHeight / ratio));
  const areaHeight = areaWidth * ratio;
  const left = MARGIN.left + (freeWidth - areaWidth) / 2;
  const top = MARGIN.top + (freeHeight - areaHeight) / 2;
  return {
    left,
    top,
    width: areaWidth,
    height: areaHeight,
    xScale: scaleLinear(xAxis.domain, [left, left + areaWidth]).clamp(true),
    yScale: scaleLinear(yAxis.domain, [top, top + areaHeight]).clamp(true),
  };
}

/**
 * @param {number[]} domain
 * @param {number} length In pixels.
 */
function listTicks(domain, length) {
  return scaleLinear(domain, [0, 1]).ticks(Math.max(2, length / TICK.spacing));
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {string} text
 * @param {number} x
 * @param {number} y
 */
function drawVerticalText(context, text, x, y) {
  context.save();
  context.translate(x, y);
  context.rotate(-Math.PI / 2);
  context.textAlign = "center";
  context.fillText(text, 0, 0);
  context.restore();
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {Figure} figure
 * @param {Layout} layout
 */
function drawAxes(context, { xAxis, yAxis }, { left, top, width, height, xScale, yScale }) {
  const bottom = top + height;
  Object.assign(context, { fillStyle: AXIS_COLOUR, textAlign: "center" });
  for (const tick of listTicks(xAxis.domain, width)) {
    context.fillRect(xScale(tick), bottom, 1, TICK.length);
    context.fillText(String(tick), xScale(tick), bottom + 2 * TICK.labelOffset);
  }
  context.fillText(xAxis.label, left + width / 2, bottom + AXIS_LABEL_OFFSET.x);
  context.textAlign = "right";
  for (const tick of listTicks(yAxis.domain, height)) {
    context.fillRect(left - TICK.length, yScale(tick), TICK.length, 1);
    context.fillText(String(tick), left - TICK.labelOffset, yScale(tick));
  }
  drawVerticalText(context, yAxis.label, left - AXIS_LABEL_OFFSET.y, top + height / 2);
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {NonNullable<Figure["colourBar"]>} colourBar
 * @param {Layout} layout
 */
function drawColourBar(context, { label, domain, isLogarithmic }, { left, top, width, height }) {
  const barLeft = left + width + COLOUR_BAR.gap;
  const barRight = barLeft + COLOUR_BAR.width;
  for (let row = 0; row < height; row++) {
    context.fillStyle = interpolateViridis(1 - row / height);
    context.fillRect(barLeft, Math.floor(top + row), COLOUR_BAR.width, 2);
  }
  const scale = (isLogarithmic ? scaleLog : scaleLinear)(domain, [top + height, top]);
  const ticks =
    isLogarithmic && domain[1] > MAX_LINEAR_TICK_RATIO * domain[0]
      ? scale.ticks().filter((tick) => /^[125]/.test(tick.toExponential()))
      : listTicks(domain, height);
  Object.assign(context, { fillStyle: AXIS_COLOUR, textAlign: "left" });
  for (const tick of ticks) {
    context.fillRect(barRight, scale(tick), TICK.length, 1);
    context.fillText(String(tick), barRight + TICK.labelOffset, scale(tick));
  }
  drawVerticalText(context, label, barLeft + COLOUR_BAR.labelOffset, top + height / 2);
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {Outline} outline
 * @param {Layout} layout
 */
function drawOutline(context, { points, colour, label }, { top, xScale, yScale }) {
  const [getX, getY] = [xScale, yScale].map((scale) => scale.copy().clamp(false));
  context.beginPath();
  for (const [x, y] of points) context.lineTo(getX(x), getY(y));
  Object.assign(context, { strokeStyle: OUTLINE.haloColour, lineWidth: OUTLINE.haloWidth });
  context.stroke();
  Object.assign(context, { strokeStyle: colour, lineWidth: OUTLINE.width });
  context.stroke();
  if (!label) return;
  const tagLeft = xScale(points[0][0]) - OUTLINE.width / 2;
  const tagTop = Math.max(top, yScale(points[0][1]) - TAG.height);
  context.fillStyle = colour;
  context.fillRect(tagLeft, tagTop, context.measureText(label).width + 2 * TAG.padding, TAG.height);
  Object.assign(context, { fillStyle: FIGURE_BACKGROUND, textAlign: "left" });
  context.fillText(label, tagLeft + TAG.padding, tagTop + TAG.height / 2);
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {Figure} figure
 * @param {Layout} layout
 */
export function drawFigure(context, figure, layout) {
  const { left, top, width, height } = layout;
  context.save();
  Object.assign(context, { font: FONT, textBaseline: "middle", lineJoin: "round", imageSmoothingQuality: "high" });
  context.fillStyle = "black";
  context.fillRect(left, top, width, height);
  context.drawImage(figure.image, left, top, width, height);
  drawAxes(context, figure, layout);
  if (figure.colourBar) drawColourBar(context, figure.colourBar, layout);
  context.beginPath();
  context.rect(left, top, width, height);
  context.clip();
  for (const outline of figure.outlines ?? []) drawOutline(context, outline, layout);
  context.restore();
}
