// Rectangles in 3D, each an image or an outline. They are drawn with CSS transforms, so no WebGL is needed.

import {
  Box3,
  CSS3DObject,
  CSS3DRenderer,
  Matrix4,
  OrbitControls,
  PerspectiveCamera,
  Scene,
  Sphere,
  Vector3,
} from "../vendor/three.js";

/**
 * @typedef {object} Rectangle In millimetres, with y downwards.
 * @property {number[]} origin Its top left corner.
 * @property {number[]} topEdge
 * @property {number[]} leftEdge
 * @property {HTMLCanvasElement} [image]
 */

const ELEMENT_SIDE_PX = 200; // of a rectangle before its transform; this sets the width of its outline
const FIELD_OF_VIEW_DEG = 25;
const INITIAL_VIEW_DIRECTION = new Vector3(0.75, 0.35, 0.6).normalize();

/**
 * Convert to the renderer's axes, in which y is upwards. It is a rotation, so handedness is kept.
 * @param {number[]} vector
 */
function createVector([x, y, z]) {
  return new Vector3(x, -y, -z);
}

/** @param {Rectangle} rectangle */
function listCorners({ origin, topEdge, leftEdge }) {
  const [topLeft, across, down] = [origin, topEdge, leftEdge].map(createVector);
  const topRight = topLeft.clone().add(across);
  return [topLeft, topRight, topLeft.clone().add(down), topRight.clone().add(down)];
}

/**
 * @param {Rectangle} rectangle
 * @param {Matrix4} normalization From millimetres to the scene's units.
 */
function createObject(rectangle, normalization) {
  const element = document.createElement("div");
  element.className = rectangle.image ? "scene-image" : "scene-outline";
  Object.assign(element.style, { width: `${ELEMENT_SIDE_PX}px`, height: `${ELEMENT_SIDE_PX}px` });
  if (rectangle.image) element.append(rectangle.image);

  const [topLeft, topRight, bottomLeft] = listCorners(rectangle).map((corner) => corner.applyMatrix4(normalization));
  const right = topRight.clone().sub(topLeft).divideScalar(ELEMENT_SIDE_PX);
  const up = topLeft.clone().sub(bottomLeft).divideScalar(ELEMENT_SIDE_PX);
  const object = new CSS3DObject(element);
  object.matrixAutoUpdate = false;
  object.matrix.makeBasis(right, up, right.clone().cross(up).normalize()).setPosition(topRight.lerp(bottomLeft, 0.5));
  object.matrixWorldNeedsUpdate = true;
  return object;
}

export class RectangleScene {
  #scene = new Scene();
  #camera = new PerspectiveCamera(FIELD_OF_VIEW_DEG);
  #renderer;
  #controls;

  /** @param {HTMLElement} element Holds the scene. Dragging it rotates the view. */
  constructor(element) {
    const halfAngleRad = (FIELD_OF_VIEW_DEG * Math.PI) / 360;
    this.#camera.position.copy(INITIAL_VIEW_DIRECTION).multiplyScalar(ELEMENT_SIDE_PX / Math.sin(halfAngleRad));
    this.#renderer = new CSS3DRenderer({ element });
    this.#controls = Object.assign(new OrbitControls(this.#camera, element), { enableZoom: false, enablePan: false });
    this.#controls.addEventListener("change", () => this.#render());
    element.style.touchAction = "pan-y"; // a vertical swipe scrolls the page
  }

  /**
   * Show `rectangles`, scaled to fill `width` by `height` pixels.
   * @param {Rectangle[]} rectangles
   * @param {number} width
   * @param {number} height
   */
  showRectangles(rectangles, width, height) {
    const { center, radius } = new Box3()
      .setFromPoints(rectangles.flatMap(listCorners))
      .getBoundingSphere(new Sphere());
    const scale = ELEMENT_SIDE_PX / radius;
    const normalization = new Matrix4().makeScale(scale, scale, scale).setPosition(center.multiplyScalar(-scale));
    this.#scene.clear();
    this.#scene.add(...rectangles.map((rectangle) => createObject(rectangle, normalization)));
    this.#renderer.setSize(width, height);
    this.#camera.zoom = Math.min(1, width / height);
    this.#camera.updateProjectionMatrix();
    this.#render();
  }

  /**
   * @param {number} leftRad
   * @param {number} upRad
   */
  rotateView(leftRad, upRad) {
    this.#controls.rotateLeft(leftRad);
    this.#controls.rotateUp(upRad);
  }

  dispose() {
    this.#controls.dispose();
  }

  #render() {
    this.#renderer.render(this.#scene, this.#camera);
  }
}
