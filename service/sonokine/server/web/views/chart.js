// Curves against the frame or the time, with a marker at the selected frame.

import { html, useLayoutEffect, useRef } from "../vendor/preact.js";
import { uPlot } from "../vendor/uplot.js";
import { useElementSize } from "./element-size.js";

/**
 * @typedef {object} Plot
 * @property {string} xLabel
 * @property {string} yLabel
 * @property {number[]} xValues
 * @property {{ colour: string, values: (number | null)[] }[]} curves Null leaves a gap.
 * @property {number[][]} [interval] The lower and the upper edge of a shaded band.
 */

export const CURVE_COLOUR = "#6cb6ff";
const INTERVAL_COLOUR = "#6cb6ff30";
const FONT = "12px system-ui, sans-serif";
const AXIS = { stroke: "#b8c4d2", grid: { stroke: "#ffffff18", width: 1 }, font: FONT, labelFont: FONT, labelSize: 18 };

/**
 * @param {Plot} plot
 * @param {HTMLElement} element
 */
function createChart({ xLabel, yLabel, xValues, curves, interval = [] }, element) {
  const points = { show: false };
  const options = {
    width: element.clientWidth,
    height: element.clientHeight,
    legend: { show: false },
    cursor: { show: false },
    scales: { x: { time: false } },
    axes: [
      {
        ...AXIS,
        label: xLabel,
        size: 30,
        ...(xValues.every(Number.isInteger) && { incrs: [1, 2, 5, 10, 20, 50, 100, 200, 500, 1000, 2000] }),
      },
      { ...AXIS, label: yLabel },
    ],
    series: [
      {},
      ...interval.map(() => ({ points })),
      ...curves.map(({ colour }) => ({ stroke: colour, width: 2, points })),
    ],
    bands: interval.length ? [{ series: /** @type {[number, number]} */ ([2, 1]), fill: INTERVAL_COLOUR }] : [],
  };
  return new uPlot(options, [xValues, ...interval, ...curves.map(({ values }) => values)], element);
}

/** @param {{ plot: Plot, selectedIndex: number, onSelect?: (index: number) => void }} props */
export function Chart({ plot, selectedIndex, onSelect }) {
  const { ref, width, height } = useElementSize();
  const chartRef = useRef(/** @type {uPlot | null} */ (null));
  useLayoutEffect(() => {
    if (!width || !ref.current) return;
    const chart = (chartRef.current = createChart(plot, ref.current));
    return () => chart.destroy();
  }, [plot, width, height]);
  useLayoutEffect(() => {
    const { xValues } = plot;
    const fraction = (xValues[selectedIndex] - xValues[0]) / (xValues[xValues.length - 1] - xValues[0]);
    ref.current?.style.setProperty("--marker-position", `${100 * fraction}%`);
  }, [plot, selectedIndex]);

  /** @param {PointerEvent} event */
  function selectAtPointer({ clientX, buttons, type }) {
    const chart = chartRef.current;
    if (chart && (buttons || type === "click"))
      onSelect?.(chart.posToIdx(clientX - chart.over.getBoundingClientRect().left));
  }
  return html`<div
    ref=${ref}
    class="chart"
    role="img"
    aria-label="${plot.yLabel} against ${plot.xLabel.toLowerCase()}"
    onClick=${selectAtPointer}
    onPointerMove=${selectAtPointer}
  />`;
}
