// Constructors of event handlers.

/** @import { Point } from "../model/types.js" */

/** @type {Record<string, Point>} */
const ARROW_DIRECTIONS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

/**
 * Return a keydown handler that passes each arrow key's [x, y] direction to `onArrow`, and lets other keys through.
 * @param {(direction: Point) => void} onArrow
 */
export function createArrowHandler(onArrow) {
  return (/** @type {KeyboardEvent} */ event) => {
    const direction = ARROW_DIRECTIONS[event.key];
    if (!direction || event.altKey || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    onArrow(direction);
  };
}

/**
 * Return a submit handler that calls `action` in place of navigating.
 * @param {() => void} action
 */
export function createSubmitHandler(action) {
  return (/** @type {SubmitEvent} */ event) => {
    event.preventDefault();
    action();
  };
}

/**
 * Return an event handler that passes the event's input element to `callback`.
 * @param {(input: HTMLInputElement) => void} callback
 */
export function createInputHandler(callback) {
  return (/** @type {Event} */ event) => callback(/** @type {HTMLInputElement} */ (event.currentTarget));
}
