// Where the other views show what lies behind an efficiency, a finding or a doubt.

import { link, parameters } from "./address.js";

/** @import { Changes } from "./address.js" */

/**
 * The metrics of the trees for each key of an efficiency, the most telling first. The first pattern that
 * fits the key holds, and a run that has none of its metrics shows its time.
 * @type {[RegExp, string[]][]}
 */
const METRICS = [
  [/^device_offload/, ["cuda_time", "hip_time", "opencl_time", "openacc_time", "omp_target_time"]],
  [/^device_/, ["cuda_kernel_executions", "hip_kernel_executions", "opencl_kernel_executions", "omp_target_kernel_executions"]],
  [/^io_bytes_read/, ["io_bytes_read"]],
  [/^io_bytes_written/, ["io_bytes_written"]],
  [/^io_/, ["io_time", "mpi_io"]],
  [/^heap/, ["maximum_heap_memory_allocated"]],
  [/^leak/, ["bytes_leaked"]],
  [/l1_miss/, ["PAPI_L1_DCM"]],
  [/load_balance|useful_time|computation/, ["comp"]],
  [/amdahl|openmp_serial_/, ["omp_idle_threads"]],
  [/^openmp_|^thread_/, ["omp_time", "pthread_time"]],
  [/serialisation/, ["delay_mpi", "mpi"]],
  [/communication|transfer|^process_|^mpi_|^ideal/, ["mpi", "omp_time"]],
  [/stalled/, ["PAPI_RES_STL"]],
  [/instruction|ipc/, ["PAPI_TOT_INS"]],
  [/cycles|frequency/, ["PAPI_TOT_CYC"]],
  [/^runtime/, ["critical_path"]],
];

/**
 * Where to look for each kind of warning: in the timeline, if there is one, or at these metrics.
 * @type {Record<string, {isInTime?: boolean, metrics: string[], flat?: number}>}
 */
const DOUBTS = {
  incomplete: { isInTime: true, metrics: [] },
  flushes: { isInTime: true, metrics: ["overhead"] },
  nesting: { isInTime: true, metrics: [] },
  messages: { isInTime: true, metrics: ["mpi"] },
  clocks: { isInTime: true, metrics: ["mpi"] },
  trace: { isInTime: true, metrics: [] },
  times: { metrics: [] },
  counters: { metrics: ["PAPI_TOT_INS", "PAPI_TOT_CYC"] },
  tiny_functions: { metrics: ["visits"], flat: 1 },
  polling: { metrics: ["visits"] },
  startup: { metrics: ["mpi_init_exit"] },
};

/**
 * @param {Changes} changes
 * @returns {string} A link to a view of the same run in which nothing else is selected or expanded.
 */
export function afresh(changes) {
  const others = [...parameters().keys()].filter((key) => key !== "run" && key !== "theme");
  return link({ ...Object.fromEntries(others.map((key) => [key, null])), ...changes });
}

/**
 * @param {string} key
 * @param {string[]} known The names of the run's metrics.
 * @returns {string}
 */
export function evidenceOfMetric(key, known) {
  const wanted = METRICS.find(([pattern]) => pattern.test(key))?.[1] ?? [];
  const metric = wanted.find((name) => known.includes(name)) ?? null;
  return afresh({ view: "trees", metric });
}

/**
 * @param {string} kind Of a warning.
 * @param {string[]} known The names of the run's metrics.
 * @param {boolean} hasTrace
 * @returns {{href: string, words: string} | null} Nothing if it is about the files.
 */
export function evidenceOfDoubt(kind, known, hasTrace) {
  const doubt = DOUBTS[kind];
  if (!doubt) return null;
  if (doubt.isInTime && hasTrace) return { href: afresh({ view: "timeline" }), words: "See the timeline" };
  const metric = doubt.metrics.find((name) => known.includes(name)) ?? null;
  return { href: afresh({ view: "trees", metric, flat: doubt.flat ?? null }), words: "See it in the trees" };
}
