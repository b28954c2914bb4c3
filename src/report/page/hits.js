// The sections of a report on hits, from the JSON that hits/outputs/report.cpp writes.
/* global html, section, note, table, number, percent, counted, histogramChart, Viewer */
/* global row, figure, adviceSection, warningSection, settingsSection */
/* exported hitSections */

const perSecond = (rate) => (rate ? `${number(rate)} per second` : "");

function hitFigures(report) {
  const { hits, clusters, span_s: span, runs, events, triggers = [] } = report;
  return row(
    "figures",
    figure("Hits", number(hits), perSecond(report.hit_rate_hz)),
    figure("Clusters", number(clusters), perSecond(report.cluster_rate_hz)),
    figure("Mean size", clusters > 0 ? number(report.clustered_hits / clusters, 2) : "–", "hits"),
    span === undefined
      ? figure("Events", number(events), `on ${counted(report.modules, "module")}`)
      : figure("Span", `${number(span, span < 10 ? 3 : 1)} s`, `in ${counted(runs, "run")}`),
    triggers.map(({ edge, count, rate_hz: rate }) =>
      figure(`Triggers on ${edge}`, number(count), rate ? `at ${number(rate, 2)} Hz` : ""),
    ),
  );
}

function hitMapSection({ map, chips, modules }) {
  const viewer = new Viewer([]);
  viewer.show(map);
  return section(
    "map",
    "Hit map",
    viewer.node,
    note(
      `Black is ${counted(map.greys[1], "hit")} or more on a pixel.`,
      chips > 1 ? " The chips lie one below the other." : "",
      modules > 1 ? ` All ${number(modules)} modules are drawn on top of each other.` : "",
      map.outside > 0 ? ` The map leaves out ${counted(map.outside, "hit")} beyond its edges.` : "",
    ),
  );
}

function spectrumSection(id, title, name, histogram, whyEmpty = "There are no clusters.") {
  if (histogram === null) return section(id, title, note(whyEmpty));
  return section(
    id,
    title,
    histogramChart({ ...histogram, name, mark: null }),
    histogram.beyond > 0
      ? note(`The chart leaves out ${counted(histogram.beyond, "cluster")} past its end.`)
      : null,
  );
}

/** The last bin is only partly covered, so it is left out of a long run. */
function rateSection({ course, span_s: span }) {
  const [title, name] =
    span === undefined ? ["Clusters per event", "event"] : ["Clusters per second", "time (s)"];
  if (course === null) return spectrumSection("rate", title, name, null);
  const width = (course.high - course.low) / course.counts.length;
  const whole = course.counts.length > 20 ? course.counts.slice(0, -1) : course.counts;
  return spectrumSection("rate", title, name, {
    low: course.low,
    high: course.low + width * whole.length,
    counts: whole.map((count) => count / width),
  });
}

function hotPixelSection({ hot_pixels: count, hottest_pixels: hottest }) {
  if (count === 0) return null;
  const rows = hottest.map(({ chip, module, x, y, share }) => [
    `${chip === undefined ? module : chip}`,
    `${x}`,
    `${y}`,
    percent(share),
  ]);
  return section(
    "hot",
    counted(count, "hot pixel"),
    table(["Chip or module", "x", "y", "Share of the clusters"], rows),
    count > rows.length ? note("These are the hottest. --write-hot-mask lists them all.") : null,
  );
}

function hitSections(report) {
  const unit = report.charge_unit ? ` (${report.charge_unit})` : "";
  const noFlights = "Times of flight need triggers, and the input has none before its clusters.";
  return [
    hitFigures(report),
    adviceSection(report),
    row(
      "",
      hitMapSection(report),
      html(
        "div",
        {},
        spectrumSection("sizes", "Clusters by size", "hits", report.sizes),
        spectrumSection("charges", "Clusters by charge", `charge${unit}`, report.charges),
      ),
    ),
    row(
      "",
      spectrumSection("flights", "Clusters by time of flight", "µs", report.flights, noFlights),
      rateSection(report),
    ),
    hotPixelSection(report),
    warningSection(report),
    settingsSection(report),
  ];
}
