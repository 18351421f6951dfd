// Create and fill canvases.

const CHANNEL_COUNT = 4;
const OPAQUE = 255;

/**
 * Resize `canvas`, which clears it, and return its context in units of CSS pixels.
 * @param {HTMLCanvasElement} canvas
 * @param {number} width
 * @param {number} height
 * @param {number} [pixelRatio] Device pixels for each CSS pixel.
 */
export function resetCanvas(canvas, width, height, pixelRatio = 1) {
  Object.assign(canvas, { width: width * pixelRatio, height: height * pixelRatio });
  const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  context.scale(pixelRatio, pixelRatio);
  return context;
}

/**
 * Return a canvas whose pixels are set by `paintPixel(rgba, offset, pixelIndex)`. They are opaque by default.
 * @param {number} width
 * @param {number} height
 * @param {(rgba: Uint8ClampedArray, offset: number, pixelIndex: number) => void} paintPixel
 */
export function paintCanvas(width, height, paintPixel) {
  const image = new ImageData(width, height);
  const rgba = image.data.fill(OPAQUE);
  for (let index = 0; index < width * height; index++) paintPixel(rgba, CHANNEL_COUNT * index, index);
  const canvas = document.createElement("canvas");
  resetCanvas(canvas, width, height).putImageData(image, 0, 0);
  return canvas;
}
