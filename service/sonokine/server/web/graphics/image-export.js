// A figure and its caption as a PNG file.

/** @import { Figure } from "./figure.js" */
import { resetCanvas } from "./canvas.js";
import { computeLayout, drawFigure, FIGURE_BACKGROUND } from "./figure.js";

// All in CSS pixels.
const WIDTH = 760;
const FIGURE_HEIGHT = 600;
const PADDING = 20;
const LINE_HEIGHT = 20;
const PIXEL_RATIO = 2; // sharp enough to print
const TEXT_STYLE = { font: "14px system-ui, sans-serif", fillStyle: "#e8edf3" };

/**
 * Break `text` into lines that fit between the paddings.
 * @param {CanvasRenderingContext2D} context
 * @param {string} text
 */
function wrapText(context, text) {
  const [firstWord, ...words] = text.split(" ");
  const lines = [firstWord];
  for (const word of words) {
    const extendedLine = `${lines.at(-1)} ${word}`;
    if (context.measureText(extendedLine).width > WIDTH - 2 * PADDING) lines.push(word);
    else lines[lines.length - 1] = extendedLine;
  }
  return lines;
}

/**
 * @param {Figure} figure
 * @param {string[]} paragraphs The caption.
 * @param {string} fileName
 * @returns {Promise<File>}
 */
export async function exportFigure(figure, paragraphs, fileName) {
  const canvas = document.createElement("canvas");
  const context = Object.assign(resetCanvas(canvas, WIDTH, FIGURE_HEIGHT), TEXT_STYLE);
  const lines = paragraphs.flatMap((paragraph) => wrapText(context, paragraph));
  const height = FIGURE_HEIGHT + lines.length * LINE_HEIGHT + PADDING;
  resetCanvas(canvas, WIDTH, height, PIXEL_RATIO);
  context.fillStyle = FIGURE_BACKGROUND;
  context.fillRect(0, 0, WIDTH, height);
  drawFigure(context, figure, computeLayout(figure, WIDTH, FIGURE_HEIGHT));
  Object.assign(context, TEXT_STYLE);
  lines.forEach((line, index) => context.fillText(line, PADDING, FIGURE_HEIGHT + (index + 1) * LINE_HEIGHT));
  const png = await new Promise((resolve) => canvas.toBlob(resolve));
  return new File([png], fileName);
}
