// Rectangles in 3D, which a drag or the arrow keys rotate.

/** @import { Rectangle } from "../graphics/scene.js" */
import { RectangleScene } from "../graphics/scene.js";
import { html, useLayoutEffect, useRef } from "../vendor/preact.js";
import { useElementSize } from "./element-size.js";
import { createArrowHandler } from "./events.js";

const KEY_ROTATION_RAD = 0.12;

/** @param {{ title: string, rectangles: Rectangle[] }} props */
export function SceneView({ title, rectangles }) {
  const { ref, width, height } = useElementSize();
  const elementRef = useRef(/** @type {HTMLElement | null} */ (null));
  const sceneRef = useRef(/** @type {RectangleScene | null} */ (null));
  useLayoutEffect(() => {
    const scene = (sceneRef.current = new RectangleScene(/** @type {HTMLElement} */ (elementRef.current)));
    return () => scene.dispose();
  }, []);
  useLayoutEffect(() => {
    if (width) sceneRef.current?.showRectangles(rectangles, width, height);
  }, [rectangles, width, height]);
  const onKeyDown = createArrowHandler(([x, y]) =>
    sceneRef.current?.rotateView(x * KEY_ROTATION_RAD, y * KEY_ROTATION_RAD),
  );
  return html`<div class="viewer">
    <div class="readout">${title}. Drag to rotate.</div>
    <div ref=${ref} class="figure">
      <div
        ref=${elementRef}
        class="scene"
        role="img"
        aria-label="${title}. Arrow keys rotate the view."
        tabindex="0"
        onKeyDown=${onKeyDown}
      />
    </div>
  </div>`;
}
