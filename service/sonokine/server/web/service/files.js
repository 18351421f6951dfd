// Load the service's examples, and save files to the user's disk.

import { createStatusError, createStoppedError } from "./client.js";

const OBJECT_URL_LIFETIME_MS = 60_000;

/**
 * @param {string} fileName
 * @param {AbortSignal} signal
 */
export async function fetchExample(fileName, signal) {
  const response = await fetch(`examples/${fileName}`, { signal }).catch(() => Promise.reject(createStoppedError()));
  if (!response.ok) throw createStatusError(response.status);
  return new File([await response.blob()], fileName);
}

/**
 * Save `file` as a download, and return a sentence that says so.
 * @param {File} file
 */
export function saveFile(file) {
  const link = Object.assign(document.createElement("a"), { href: URL.createObjectURL(file), download: file.name });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), OBJECT_URL_LIFETIME_MS);
  return `Saved ${file.name}.`;
}
