// A frame slider with a play button.

import { html, useEffect, useRef, useState } from "../vendor/preact.js";
import { createInputHandler } from "./events.js";

const DEFAULT_RATE_HZ = 10;
const MAX_RATE_HZ = 30; // a faster recording plays in slow motion, so that no frame is dropped

/**
 * @param {object} props
 * @param {number[]} props.frames Each frame's number in its file.
 * @param {number} props.frameIndex
 * @param {number} [props.rateHz]
 * @param {boolean} props.isVisible Playback pauses while it is false.
 * @param {(frameIndex: number) => void} props.onSelect
 */
export function Player({ frames, frameIndex, rateHz, isVisible, onSelect }) {
  const [isPlaying, setPlaying] = useState(false);
  const advanceRef = useRef(() => {});
  advanceRef.current = () => onSelect((frameIndex + 1) % frames.length);
  useEffect(() => {
    if (!isPlaying || !isVisible) return;
    const timer = setInterval(() => advanceRef.current(), 1000 / Math.min(rateHz || DEFAULT_RATE_HZ, MAX_RATE_HZ));
    return () => clearInterval(timer);
  }, [isPlaying, isVisible, rateHz]);
  const frameText = `Frame ${frames[frameIndex]}`;
  const onInput = createInputHandler(({ valueAsNumber }) => {
    setPlaying(false);
    onSelect(valueAsNumber);
  });
  return html`<div class="player">
    <button onClick=${() => setPlaying(!isPlaying)}>${isPlaying ? "Pause" : "Play"}</button>
    <input
      type="range"
      aria-label="Frame"
      aria-valuetext=${frameText}
      max=${frames.length - 1}
      value=${frameIndex}
      onInput=${onInput}
    />
    <span>${frameText}</span>
  </div>`;
}
