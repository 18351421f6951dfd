// A label beside a sample of its colour.

import { html } from "../vendor/preact.js";

/** @param {{ colour: string, children: unknown }} props */
export function Swatch({ colour, children }) {
  return html`<span class="swatch" style="--swatch-colour: ${colour}">${children}</span>`;
}
