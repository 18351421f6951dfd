// Send a job to the service, and turn every kind of failure into a ServiceError.

/** @import { JobRequest } from "../model/types.js" */
import { decodeJson } from "./replies.js";

const HTTP_OK = 200;
const HTTP_UNSUPPORTED_MEDIA_TYPE = 415;
const PROBLEM_MEDIA_TYPE = "application/problem+json";
const HEALTH_TIMEOUT_MS = 5000;
/**
 * The service's own errors are problem documents, so these come from a proxy.
 * @type {Record<number, string>}
 */
const PROXY_MESSAGES = {
  413: "A proxy refused the upload as too large (413). Choose fewer frames, or have its limit raised.",
  502: "The proxy cannot reach the service (502). The service may have stopped, or be restarting.",
  503: "The service is unavailable behind its proxy (503). It may be starting, or overloaded.",
  504: "The proxy timed out waiting for the service (504). Choose fewer frames, or have its timeout raised.",
};

export class ServiceError extends Error {
  /**
   * @param {string} message
   * @param {{ status?: number, code?: string, field?: string }} [problem]
   */
  constructor(message, { status = 0, code = "", field = "" } = {}) {
    super(message);
    this.status = status;
    this.code = code;
    this.parameter = field;
  }
}

/**
 * Return the error for a status that came with no problem document.
 * @param {number} status
 */
export function createStatusError(status) {
  return new ServiceError(PROXY_MESSAGES[status] ?? `The server answered with status ${status}.`, { status });
}

export function createStoppedError() {
  return new ServiceError("The service does not answer. It may have stopped, or the network may be down.");
}

/**
 * Find why a request got no response. A browser reports all of these causes alike.
 * @param {File[]} files
 */
async function diagnoseNetworkError(files) {
  for (const file of files) {
    try {
      await file.arrayBuffer(); // a slice would not do: a deleted file has size 0, and an empty slice can be read
    } catch {
      const message = `${file.name} cannot be read. If it was changed or moved, choose it again; if it is a directory, choose its files.`;
      return new ServiceError(message, { status: HTTP_UNSUPPORTED_MEDIA_TYPE });
    }
  }
  try {
    await fetch("health/live", { cache: "no-store", signal: AbortSignal.timeout(HEALTH_TIMEOUT_MS) });
    return new ServiceError("The connection closed before the reply came. The upload may be too large.");
  } catch {
    return createStoppedError();
  }
}

/**
 * Resolve once `request` has ended, however it ends. fetch() cannot report the progress of an upload.
 * @param {XMLHttpRequest} request
 * @param {FormData} body
 * @param {AbortSignal} signal
 */
function sendRequest(request, body, signal) {
  return new Promise((resolve) => {
    request.onloadend = resolve;
    signal.addEventListener("abort", () => request.abort());
    request.send(body);
  });
}

/**
 * POST a multipart form, and return the response's body.
 * @param {JobRequest} jobRequest
 * @param {string} apiKey
 * @param {AbortSignal} signal
 * @param {(uploadFraction: number | undefined) => void} onProgress Gets undefined when the upload has ended.
 * @returns {Promise<ArrayBuffer>}
 */
export async function postForm({ route, fields }, apiKey, signal, onProgress) {
  signal.throwIfAborted();
  const body = new FormData();
  for (const [name, values] of Object.entries(fields)) {
    for (const value of [values].flat()) body.append(name, value);
  }
  const request = new XMLHttpRequest();
  request.open("POST", route);
  request.responseType = "arraybuffer";
  // A header holds one byte for each character, and the service compares UTF-8.
  const keyBytes = String.fromCharCode(...new TextEncoder().encode(apiKey.trim()));
  if (keyBytes) request.setRequestHeader("X-API-Key", keyBytes);
  request.upload.onprogress = ({ loaded, total }) => onProgress(loaded < total ? loaded / total : undefined);
  await sendRequest(request, body, signal);

  signal.throwIfAborted();
  if (request.status === HTTP_OK) return request.response;
  if (!request.status) throw await diagnoseNetworkError([...body.values()].filter((value) => value instanceof File));
  if (request.getResponseHeader("Content-Type") !== PROBLEM_MEDIA_TYPE) throw createStatusError(request.status);
  const problem = decodeJson(request.response);
  throw new ServiceError(problem.detail, problem);
}
