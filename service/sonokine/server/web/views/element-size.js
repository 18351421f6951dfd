// Follow the size of an element.

import { useLayoutEffect, useRef, useState } from "../vendor/preact.js";

/** Return a ref for an element, and that element's size in CSS pixels: 0 while it is hidden. */
export function useElementSize() {
  const ref = useRef(/** @type {HTMLElement | null} */ (null));
  const [size, setSize] = useState({ width: 0, height: 0 });
  useLayoutEffect(() => {
    const element = /** @type {HTMLElement} */ (ref.current);
    const observer = new ResizeObserver(() => setSize({ width: element.clientWidth, height: element.clientHeight }));
    observer.observe(element);
    return () => observer.disconnect();
  }, []);
  return { ref, ...size };
}
