// The jobs, in the order of their tabs.

import { HIP } from "./hip.js";
import { MODULUS } from "./modulus.js";
import { STRAIN } from "./strain.js";
import { SWEEP } from "./sweep.js";
import { TRACK } from "./track.js";

export const JOBS = [STRAIN, MODULUS, TRACK, SWEEP, HIP];

/** @param {string} name */
export function getJob(name) {
  return JOBS.find((job) => job.name === name) ?? JOBS[0];
}
