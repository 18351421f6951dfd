// How the files of a recording are grouped, ordered and named.

const HEADER_NAME_PATTERN = /\.(mhd|nhdr|ya?ml)$/i;
const EXTENSION_PATTERN = /\.[^.]+(\.(gz|lzo))?$/i;
const MAX_LISTED_FILE_COUNT = 4;

/** @param {File} file */
function getStem(file) {
  return file.name.replace(EXTENSION_PATTERN, "");
}

/**
 * Return `files` in groups of one, except that a detached header or a sidecar is grouped with its data file.
 * @param {File[]} files
 */
export function groupRecordings(files) {
  const headerStems = new Set(files.filter(({ name }) => HEADER_NAME_PATTERN.test(name)).map(getStem));
  return [...Map.groupBy(files, (file) => (headerStems.has(getStem(file)) ? getStem(file) : file)).values()];
}

/**
 * "post" and "after" precede "pre" and "before" in the alphabet, but follow them in time.
 * @param {File} file
 */
function getTimeSortKey(file) {
  return file.name.replace(/pre|before/gi, "0").replace(/post|after/gi, "1");
}

/** @param {File[]} files */
export function sortInTimeOrder(files) {
  const { compare } = new Intl.Collator("en", { numeric: true });
  return files.toSorted((first, second) => compare(getTimeSortKey(first), getTimeSortKey(second)));
}

/**
 * @param {File[]} first
 * @param {File[]} second
 */
export function isSameRecording(first, second) {
  return first.length === second.length && first.every((file, index) => file === second[index]);
}

/**
 * Return the names of a few files, or the count and the ends of many.
 * @param {File[]} files
 */
export function describeFiles(files) {
  const names = files.map(({ name }) => name);
  return names.length > MAX_LISTED_FILE_COUNT
    ? `${names.length} files, ${names[0]} to ${names.at(-1)}`
    : names.join(", ");
}
