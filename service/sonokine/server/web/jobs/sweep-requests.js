// What the jobs that take a B-mode sweep share: their requests, and the facts of their results.

/** @import { FormFields, JobRequest, PostRequest } from "../model/types.js" */
import { ServiceError } from "../service/client.js";

/**
 * Send `request`. A profile stays chosen from sweep to sweep, so it is left out if this sweep is tracked.
 * @param {PostRequest} post
 * @param {JobRequest} request
 * @param {string} statusText
 * @returns {Promise<{ request: JobRequest, content: ArrayBuffer }>} The request that was accepted, and its reply.
 */
export async function postSweep(post, request, statusText) {
  try {
    return { request, content: await post(request, statusText) };
  } catch (error) {
    const { profile, ...fields } = request.fields;
    const isProfileRefused =
      error instanceof ServiceError && error.code === "option_not_applicable" && error.parameter === "profile";
    if (!profile || !isProfileRefused) throw error;
    return postSweep(post, { ...request, fields }, statusText);
  }
}

/** @param {FormFields[string] | undefined} file */
export function getFileName(file) {
  return file instanceof File ? file.name : "";
}

/** @param {FormFields} fields */
export function describeScaleSource(fields) {
  return fields.pixel_mm || fields.depth_mm ? "the options" : "the file";
}
