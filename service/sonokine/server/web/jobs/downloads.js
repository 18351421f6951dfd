// The downloads of a result.

/** @import { Download, JobRequest } from "../model/types.js" */

/**
 * Return a download for each format of `request`.
 * @param {JobRequest} request
 * @param {string} stem Of the files' names.
 * @param {Record<string, string>} labelsByFormat
 * @returns {Download[]}
 */
export function createDownloads({ route, fields }, stem, labelsByFormat) {
  return Object.entries(labelsByFormat).map(([format, label]) => ({
    route,
    fields: { ...fields, format },
    label,
    fileName: `${stem}.${format}`,
  }));
}
