// Write the page's libraries, at the versions in package-lock.json, into web/vendor: `npm ci && npm run vendor`.

import { mkdir, readdir, readFile, rm, writeFile } from "node:fs/promises";
import { build } from "esbuild";

const OUTPUT_DIRECTORY = "service/sonokine/server/web/vendor";
const PACKAGE_PATH_PATTERN = /^node_modules\/(@[^/]+\/)?[^/]+/;
const LICENCE_NAME_PATTERN = /^licen[cs]e/i;

// The source of each output file. A bundle holds only the names that it exports, and what they need.
const SOURCES = {
  "preact.js": `
    export { render } from "preact";
    export { useEffect, useId, useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
    export { html } from "htm/preact";`,
  "d3.js": `
    export { extent, mean, median, range } from "d3-array";
    export { scaleLinear, scaleLog } from "d3-scale";
    export { interpolateViridis } from "d3-scale-chromatic";`,
  "archives.js": `
    export { unzipSync } from "fflate";
    export { parse as parseNpy } from "npyjs";`,
  "uplot.js": `
    export { default as uPlot } from "uplot";`,
  "uplot.css": `
    @import "uplot/dist/uPlot.min.css";`,
  "three.js": `
    export { Box3, Matrix4, PerspectiveCamera, Scene, Sphere, Vector3 } from "three";
    export { CSS3DObject, CSS3DRenderer } from "three/addons/renderers/CSS3DRenderer.js";
    export { OrbitControls } from "three/addons/controls/OrbitControls.js";`,
};

/** Write one bundle, and for a script its type declarations. Return the directories of the packages in it. */
async function writeBundle(fileName, source) {
  const isScript = fileName.endsWith(".js");
  const outputPath = `${OUTPUT_DIRECTORY}/${fileName}`;
  const { metafile } = await build({
    stdin: { contents: source, loader: isScript ? "js" : "css", resolveDir: "." },
    outfile: outputPath,
    bundle: true,
    format: "esm",
    minify: true,
    legalComments: "none", // LICENSES.txt has them in full
    metafile: true,
  });
  if (isScript) await writeFile(outputPath.replace(/\.js$/, ".d.ts"), `${source.replaceAll("\n    ", "\n").trim()}\n`);
  return Object.entries(metafile.outputs[outputPath].inputs)
    .filter(([, { bytesInOutput }]) => bytesInOutput)
    .flatMap(([path]) => path.match(PACKAGE_PATH_PATTERN)?.[0] ?? []);
}

/** Return the name, version and licence text of the package in `directory`. */
async function describePackage(directory) {
  const { name, version } = JSON.parse(await readFile(`${directory}/package.json`, "utf8"));
  const licenceName = (await readdir(directory)).find((fileName) => LICENCE_NAME_PATTERN.test(fileName));
  if (!licenceName) throw new Error(`${directory} has no licence file.`);
  const licence = await readFile(`${directory}/${licenceName}`, "utf8");
  return `===== ${name} ${version} =====\n\n${licence.replaceAll("\r\n", "\n").trim()}\n`;
}

await rm(OUTPUT_DIRECTORY, { recursive: true, force: true });
await mkdir(OUTPUT_DIRECTORY);
const bundledPackages = await Promise.all(Object.entries(SOURCES).map((entry) => writeBundle(...entry)));
const packageDirectories = [...new Set(bundledPackages.flat())].sort();
const descriptions = await Promise.all(packageDirectories.map(describePackage));
await writeFile(`${OUTPUT_DIRECTORY}/LICENSES.txt`, descriptions.join("\n"));
