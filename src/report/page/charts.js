// Charts, which are drawn anew for their size so that their text keeps its own.
/* global html, svg, note, number, clamp, least, most, whenResized */
/* exported trendChart, runningPercent, profileChart, histogramChart */

/** Round values from `low` to `high`, about `count` of them, and no closer than `finest`. */
function ticks(low, high, count, finest) {
  const rough = Math.max((high - low) / count, finest);
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find((factor) => factor * power >= rough);
  const first = Math.ceil(low / step);
  return Array.from(
    { length: Math.floor(high / step) - first + 1 },
    (_, i) => (first + i) * step || 0,
  );
}

const tickText = (value) =>
  value.toLocaleString("en", {
    maximumSignificantDigits: 4,
    notation: value < 1e5 ? "standard" : "compact",
  });

/**
 * @typedef {{x: number, y: number, low?: number, high?: number, isAfterGap?: boolean}} Point
 * @typedef {{label?: string, holds: number[], finest?: number, texts?: Function,
 *     isBinned?: boolean}} Axis
 *     An axis spans `holds` at least. `texts` gives the lines under a tick, in place of its value.
 * @typedef {{x: number, text: string}} Mark
 * @type {(points: Point[], xAxis: Axis, yAxis: Axis, marks: Mark[]) => HTMLElement}
 */
function chart(points, xAxis, yAxis, marks) {
  const frame = html("div", {
    class: "chart",
    role: "img",
    "aria-label": `A chart against ${xAxis.label}`,
  });
  const xs = [...xAxis.holds, ...points.map(({ x }) => x)];
  const ys = [...yAxis.holds, ...points.flatMap(({ y, low = y, high = y }) => [low, high])];
  const [x0, x1, y0] = [least(xs), most(xs), least(ys)];
  const y1 = y0 + 1.06 * (most(ys) - y0 || 1);
  const textsAt = xAxis.texts || ((x) => [tickText(x)]);
  const lines = [];
  for (const point of points) {
    if (point.isAfterGap || lines.length === 0) lines.push([]);
    lines[lines.length - 1].push(point);
  }
  const isDense = xAxis.isBinned || points.length > 60;
  const dots = isDense ? lines.filter((line) => line.length === 1).flat() : points;
  whenResized(frame, () => {
    const foot = frame.clientHeight - 4;
    const [left, right, top] = [44, frame.clientWidth - 24, 8];
    const bottom = foot - 18 - 12 * textsAt(x0).length;
    const px = (x) => left + ((right - left) * (x - x0)) / (x1 - x0 || 1);
    const py = (y) => bottom - ((bottom - top) * (y - y0)) / (y1 - y0);
    const text = (x, y, anchor, words) => svg("text", { x, y, "text-anchor": anchor }, words);
    const upright = (kind, x) => svg("path", { class: kind, d: `M${px(x)} ${top}V${bottom}` });
    const band = points.map(({ x, y, low = y, high = y }) => `M${px(x)} ${py(low)}V${py(high)}`);
    frame.replaceChildren(
      svg(
        "svg",
        {},
        ticks(y0, y1, (bottom - top) / 35, yAxis.finest || 0).flatMap((y) => [
          svg("path", { class: "rule", d: `M${left} ${py(y)}H${right}` }),
          text(left - 6, py(y) + 4, "end", tickText(y)),
        ]),
        ticks(x0, x1, (right - left) / 60, xAxis.finest || 1e-9).flatMap((x) => [
          upright("rule", x),
          ...textsAt(x).map((words, i) => text(px(x), bottom + 15 + 12 * i, "middle", words)),
        ]),
        text((left + right) / 2, foot, "middle", xAxis.label),
        marks
          .filter(({ x }) => x >= x0 && x <= x1)
          .flatMap((mark, i) => [
            upright("mark", mark.x),
            text(px(mark.x) + 2, top + 10 + 12 * (i % 3), "start", mark.text),
          ]),
        svg("path", { class: "band", d: band.join("") }),
        lines.map((line) =>
          svg("polyline", {
            class: "line",
            points: line.map(({ x, y }) => `${px(x)},${py(y)}`).join(" "),
          }),
        ),
        dots.map(({ x, y }) => svg("circle", { class: "dot", cx: px(x), cy: py(y), r: 2.5 })),
      ),
    );
  });
  return frame;
}

/**
 * One figure against image number. Each entry is the least, mean and most of a stretch of frames,
 * or null. Frames lie side by side in the order of the run, even if their numbers jump.
 */
function trendChart({ trends, frames, is_rotation: isRotation }, entries, yAxis, whyEmpty) {
  const { stretch, images, angles, boundaries } = trends;
  const runsOn = images.every((image, i) => image === images[0] + i * stretch);
  const first = runsOn ? images[0] : 0;
  const points = entries.flatMap((entry, i) =>
    entry === null
      ? []
      : {
          x: first + Math.min(i * stretch + (stretch - 1) / 2, frames - 1),
          low: entry[0],
          y: entry[1],
          high: entry[2],
          isAfterGap: i > 0 && entries[i - 1] === null,
        },
  );
  if (points.length === 0) return note(whyEmpty);

  const stretchAt = (x) => clamp(Math.floor((x - first) / stretch), 0, images.length - 1);
  const angleAt = (x) => {
    const i = stretchAt(x);
    const next = i + 1 < angles.length && angles[i + 1] !== null ? angles[i + 1] : angles[i];
    const share = runsOn ? (x - first) / stretch - i : 0;
    const angle = angles[i] + share * (next - angles[i]);
    return angles[i] === null ? "" : `${Number(angle.toFixed(2))}°`;
  };
  const imageAt = (x) => `${runsOn ? x : images[stretchAt(x)]}`;
  const xAxis = {
    label:
      (isRotation ? "image and its start angle" : "image") +
      (stretch > 1 ? ` (mean and range of each ${number(stretch)})` : ""),
    holds: frames > 1 ? [first, first + frames - 1] : [first - 0.5, first + 0.5],
    finest: 1,
    texts: (x) => (isRotation ? [imageAt(x), angleAt(x)] : [imageAt(x)]),
  };
  const marks = boundaries.map((frame) => ({
    x: first + frame - 0.5,
    text: boundaries.length <= 6 ? "new sweep" : "",
  }));
  return chart(points, xAxis, yAxis, isRotation ? marks : []);
}

/** A frame has a property or lacks it, so each share is over the preceding tenth of the run. */
function runningPercent(entries) {
  const span = Math.ceil(entries.length / 10);
  return entries.map((entry, i) => {
    const recent = entries.slice(Math.max(i + 1 - span, 0), i + 1).filter(Boolean);
    return (
      entry &&
      Array(3).fill((100 * recent.reduce((sum, [, mean]) => sum + mean, 0)) / recent.length)
    );
  });
}

/** The outline of the bins' counts, with a dashed line at `mark`. */
function histogramChart({ name, low, high, counts, mark, median }, markText) {
  const label = median === undefined ? name : `${name}, median ${number(median, 2)}`;
  const edge = (i) => low + ((high - low) * i) / counts.length;
  const steps = counts.flatMap((y, i) => [
    { x: edge(i), y },
    { x: edge(i + 1), y },
  ]);
  return chart(
    [{ x: low, y: 0 }, ...steps, { x: high, y: 0 }],
    { label, holds: [], isBinned: true },
    { holds: [0], finest: 1 },
    mark === null ? [] : [{ x: mark, text: markText }],
  );
}

function profileChart({ has_q: hasQ, points, ice }) {
  const marks = hasQ ? ice.map((d) => ({ x: (2 * Math.PI) / d, text: number(d, 2) })) : [];
  // One bad pixel's ring would flatten all the others.
  const heights = points.map(([, y]) => y).sort((a, b) => a - b);
  const ceiling = 2 * heights[Math.floor(0.98 * heights.length)];
  const xAxis = { label: hasQ ? "q = 2π/d (1/Å)" : "ring", holds: [0] };
  return chart(
    points.map(([x, y]) => ({ x, y: ceiling > 0 ? Math.min(y, ceiling) : y })),
    xAxis,
    { holds: [0] },
    marks,
  );
}
