// The types that the page's modules exchange.

/**
 * @typedef {object} Field A control that gives one field of a request.
 * @property {string} name Its key in `Inputs.values`.
 * @property {string} label
 * @property {string} [parameter] The API's name for it, if that is not `name`.
 * @property {"file" | "checkbox"} [control] By default a text input, or a select if there are `choices`.
 * @property {Record<string, string>} [choices] The label of each value. The empty value is the API's default.
 * @property {(text: string, field: Field) => string} [parse] Converts typed text to the API's syntax.
 * @property {string} [unit]
 * @property {[number, number]} [limits] The API's minimum and maximum, in `unit`.
 * @property {string} [placeholder]
 * @property {RegExp} [filePattern] Selects, by name, the file for this field among a recording's files.
 * @property {boolean} [describesProbe] Whether the value stays when the recording changes.
 * @property {boolean} [skipsCalibration] Whether a calibration request omits it.
 */

/**
 * @typedef {object} FieldGroup
 * @property {string} [title] A group with a title can be collapsed.
 * @property {Field[]} fields
 */

/**
 * @typedef {Record<string, string | File>} Values Non-empty values by field name.
 * @typedef {{ files: File[], values: Values }} Inputs A recording, and what the form says about it.
 * @typedef {Record<string, string | File | File[]>} FormFields A request's fields by API name.
 * @typedef {{ route: string, fields: FormFields }} JobRequest
 * @typedef {JobRequest & { label: string, fileName: string }} Download
 * @typedef {(request: JobRequest, statusText: string) => Promise<ArrayBuffer>} PostRequest
 * @typedef {[number, number]} Point
 */

/**
 * @template [Data=unknown]
 * @typedef {object} Report What a job shows.
 * @property {string} headline
 * @property {string} detail A second line, under the headline.
 * @property {string[]} warnings
 * @property {string[]} [assumptions] What the method takes for granted.
 * @property {Record<string, string>} facts The scale, frames and so on that were used, by label.
 * @property {Download[]} downloads
 * @property {Data} data What the job's view draws.
 */

/**
 * @template [Data=unknown]
 * @typedef {Report<Data> & { inputs: Inputs, boxValues: FormFields }} Result A report, and what it came from.
 */

/**
 * @typedef {object} BoxField A window that is drawn on a map.
 * @property {string} name Its key in `View.boxes`.
 * @property {string} label
 * @property {string} parameter The API's name for it.
 * @property {string} colour
 * @property {boolean} [changesResult] Whether the job runs again when the box changes.
 */

/**
 * @typedef {object} Job
 * @property {string} name
 * @property {string} title
 * @property {string} introduction
 * @property {string} submitLabel
 * @property {string} fileHint
 * @property {"rf" | "bmode"} signal Jobs with the same signal can share a recording.
 * @property {boolean} [takesPair] Whether two files are the frames before and after a compression.
 * @property {FieldGroup[]} groups
 * @property {Field[]} [calibrationFields] Present if the job offers calibration.
 * @property {BoxField[]} [boxFields]
 * @property {boolean} [needsAllBoxes] Whether the API refuses some of the boxes without the others.
 * @property {{ fileNames: string[], values: Values }} example
 * @property {(files: File[], fields: FormFields, post: PostRequest) => Promise<Report>} run
 */

/**
 * @typedef {object} PageError
 * @property {string} target The name of a field, or one of `ERROR_TARGETS`.
 * @property {string} message
 * @property {boolean} [rejectsRecording] Whether the service refused the files for any reason but a missing frame.
 * @property {string[]} [suggestions] Texts that may replace the field's.
 * @property {() => void} [retry] Repeats the action that failed.
 */

/**
 * @typedef {object} View How a result is displayed.
 * @property {string} mapName
 * @property {number} opacity From 0 to 1.
 * @property {boolean} fadesLowConfidence
 * @property {number | null} frameIndex Null selects the job's default frame.
 * @property {Record<string, string>} boxes The text of each box, by name.
 * @property {string} armedBoxName The box whose Draw button is pressed, if any.
 * @property {string} lastBoxName The box that was drawn last, if any.
 */

/**
 * @typedef {object} JobState
 * @property {Inputs} inputs
 * @property {Values} clearedValues The values that the last change of recording cleared.
 * @property {PageError[]} errors
 * @property {Result | null} result
 * @property {View} view
 */

/**
 * @typedef {object} Task A request, or a series of them, in progress.
 * @property {AbortController} controller Also identifies the task.
 * @property {string} jobName
 * @property {boolean} givesResult Such a task ends when its recording is replaced; a download does not.
 * @property {string} statusText
 * @property {number} [uploadFraction]
 */

/**
 * @typedef {object} State All that the page knows.
 * @property {string} activeJobName
 * @property {string} apiKey
 * @property {Record<string, JobState>} jobs
 * @property {Task[]} tasks
 * @property {string} statusText The outcome of the last task.
 */

export {};
