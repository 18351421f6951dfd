// The page's main flows in Firefox, with real clicks and key presses. test_firefox.py starts the service, and runs this.

import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
import { after, afterEach, test } from "node:test";
import { setTimeout } from "node:timers/promises";
import puppeteer from "puppeteer-core";

const { executablePath, url, apiKey, exampleDirectory, downloadDirectory, plusPaths } = JSON.parse(
  process.env.FLOW_CONFIGURATION,
);
const TIMEOUT_MS = 90_000;
const POLL_INTERVAL_MS = 50;
const CUSTOM_DOWNLOAD_DIRECTORY = 2; // a value of browser.download.folderList
const PANEL = "[role=tabpanel]:not([hidden])";

const browser = await puppeteer.launch({
  browser: "firefox",
  executablePath,
  timeout: TIMEOUT_MS,
  defaultViewport: { width: 1366, height: 650 },
  extraPrefsFirefox: {
    "browser.download.dir": downloadDirectory,
    "browser.download.folderList": CUSTOM_DOWNLOAD_DIRECTORY,
    "browser.download.alwaysOpenPanel": false,
  },
});
const [page] = await browser.pages();
page.setDefaultTimeout(TIMEOUT_MS);
const scriptErrors = [];
page.on("pageerror", (error) => scriptErrors.push(error.message));
afterEach(() => assert.deepEqual(scriptErrors.splice(0), []));
after(() => browser.close());

/** Poll `read` until its text matches `pattern`, and return the match. */
async function waitForMatch(read, pattern) {
  const deadline = Date.now() + TIMEOUT_MS;
  for (;;) {
    const text = await read().catch(() => ""); // the element or the file does not exist yet
    if (pattern.test(text)) return text.match(pattern);
    assert.ok(Date.now() < deadline, `"${text.slice(0, 200)}" does not match ${pattern}.`);
    await setTimeout(POLL_INTERVAL_MS);
  }
}

function waitForText(selector, pattern) {
  return waitForMatch(() => page.$eval(selector, (element) => element.textContent), pattern);
}

function waitForDownload(fileName, pattern) {
  return waitForMatch(() => readFile(`${downloadDirectory}/${fileName}`, "latin1"), pattern);
}

async function clickText(selector, text) {
  await page.locator(`${selector}::-p-text(${text})`).click();
}

async function chooseFiles(...paths) {
  await (await page.$(`${PANEL} .drop-zone input`)).uploadFile(...paths);
}

async function runExample(jobName) {
  await page.click(`#${jobName}-tab`);
  await clickText(`${PANEL} button`, "Try an example");
}

/** Drag between two points, each given as fractions of the plot area's width and height. */
async function drawBox(...corners) {
  const { x, y, width, height } = await (await page.waitForSelector(`${PANEL} .plot-area:not([hidden])`)).boundingBox();
  const [start, end] = corners.map((corner) => [x + corner[0] * width, y + corner[1] * height]);
  await page.mouse.move(...start);
  await page.mouse.down();
  await page.mouse.move(...end, { steps: 2 });
  await page.mouse.up();
}

test("a pair that is chosen file by file gives strain, contrast and downloads", async () => {
  await page.goto(url);
  await page.keyboard.press("Tab");
  await page.keyboard.press("Tab");
  assert.equal(await page.evaluate(() => document.activeElement.id), "api-key");
  await chooseFiles(`${exampleDirectory}/post.npy`);
  await chooseFiles(`${exampleDirectory}/pre.npy`);
  await page.click(`${PANEL} .primary`);
  await waitForText("header [role=alert]", /missing or wrong/);
  await page.keyboard.type(apiKey);
  await page.keyboard.press("Enter");
  await waitForText(`${PANEL} article h2`, /Mean axial strain -1\.\d\d %/);

  await drawBox([0.42, 0.43], [0.58, 0.57]);
  await drawBox([0.06, 0.43], [0.2, 0.57]);
  const [, ratio] = await waitForText(`${PANEL} .contrast`, /CNR [\d.]+, ratio (\d\.\d\d)/);
  assert.ok(ratio > 0.35 && ratio < 0.55, ratio);
  await clickText(`${PANEL} button`, "Image");
  await waitForDownload("axial_strain.png", /^.PNG.*IEND/s);
  await clickText(`${PANEL} button`, "NRRD");
  await waitForDownload("strain.nrrd", /"cnr": \d/);
});

test("a cine plays beside its curve", async () => {
  await runExample("track");
  await waitForText(`${PANEL} .legend`, /Whole frame.* -1\.\d\d %/);
  await page.waitForSelector(`${PANEL} .chart canvas`);
  await clickText(`${PANEL} button`, "Play");
  await waitForText(`${PANEL} .player`, /Frame [0-3]/);
});

test("Enter calibrates, and the profile is used for the next sweep", async () => {
  await page.click("#sweep-tab");
  await chooseFiles(`${exampleDirectory}/calibration.npz`);
  await clickText(`${PANEL} summary`, "Calibrate this probe");
  await page.type("#sweep-calibration_extent_deg", "30,0");
  await page.keyboard.press("Enter");
  await waitForDownload("profile.json", /"pixel_mm"/);
  await chooseFiles(`${exampleDirectory}/sweep.npz`);
  await page.click(`${PANEL} .primary`);
  await waitForText(`${PANEL} article`, /Fan of \d+\.\d°.*profile\.json/s);
  await page.waitForSelector(`${PANEL} .scene-image canvas`, { visible: true });
});

test("a PLUS file with its XML gives the tracked volume", async () => {
  await chooseFiles(...plusPaths);
  await page.click(`${PANEL} .primary`);
  await waitForText(`${PANEL} article h2`, /Tracked volume, .* × 10 mm/);
});

test("a hip is measured", async () => {
  await runExample("hip");
  await waitForText(`${PANEL} table`, /Alpha\s*\d+\.\d°/);
});

for (const status of [502, 503, 504]) {
  test(`a proxy's ${status} is explained`, async () => {
    await page.goto(`${url}status-${status}/`);
    await runExample("strain");
    await waitForText(`${PANEL} [role=alert]`, new RegExp(`proxy.*\\(${status}\\)`));
  });
}
