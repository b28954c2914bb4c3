// The sections of a report on spots, from the JSON that report/report.cpp writes.
/* global html, section, note, table, number, percent, counted */
/* global row, figure, adviceSection, warningSection, settingsSection */
/* global trendChart, runningPercent, profileChart, Viewer, gridSection, indexingSections */
/* exported spotSections */

function figures(report) {
  return row(
    "figures",
    figure("Frames", number(report.frames), `in ${number(report.seconds, 2)} s`),
    figure("Spots", number(report.spots), `median ${number(report.median_spots)} per frame`),
    report.is_rotation
      ? null
      : figure(
          "Hit rate",
          percent(report.hit_rate),
          `${counted(report.hits, "frame")} with ${report.settings.min_spots} or more spots`,
        ),
    report.indexing && report.indexing.hits > 0
      ? figure(
          "Indexed",
          percent(report.indexing.indexed_hits / report.indexing.hits),
          `of the hits; ${counted(report.indexing.lattices, "lattice")}`,
        )
      : null,
    figure(
      "Resolution",
      report.resolution === null ? "–" : `${number(report.resolution, 2)} Å`,
      "mean estimate of the hits",
    ),
    figure(
      "Ice",
      report.ice === null ? "–" : percent(report.iced),
      report.ice === null ? "no score" : `of frames; mean score ${number(report.ice, 2)}`,
    ),
  );
}

function trends(report) {
  const { spots, hits, resolution, ice } = report.trends;
  return [
    row(
      "",
      section("spots", "Spots per frame", trendChart(report, spots, { holds: [0, 1], finest: 1 })),
      report.is_rotation
        ? null
        : section(
            "hits",
            `Hit rate (%)${hits.length > 10 ? ", as a running mean" : ""}`,
            trendChart(report, runningPercent(hits), { holds: [0, 100] }),
          ),
    ),
    row(
      "",
      section(
        "resolution",
        "Resolution (Å)",
        trendChart(
          report,
          resolution,
          { holds: [0] },
          "An estimate needs the geometry, and a hit with over 10 spots of differing strength.",
        ),
      ),
      section(
        "ice",
        "Ice score",
        trendChart(
          report,
          ice,
          { holds: [0.95, 1.15] },
          "The score needs a profile with some background near the ice rings.",
        ),
      ),
    ),
  ];
}

function frameSection({ views, roles, indexing }) {
  if (!views) return null;
  const viewer = new Viewer(["spots", ...(indexing ? ["predictions"] : []), "rings"]);
  const caption = html("div");
  const swatch = (name) => [
    html("span", { class: "swatch", style: `background: var(--${name})` }),
    name,
  ];
  const buttons = ["Best", "Typical", "Worst"].map((role) => html("button", {}, role));
  buttons.forEach((button, role) => {
    button.onclick = () => {
      const view = views[roles[role]];
      for (const other of buttons) other.setAttribute("aria-pressed", other === button);
      viewer.show(view);
      caption.replaceChildren(
        html(
          "p",
          {},
          `Image ${view.image}: ${counted(view.count, "spot")}`,
          view.count > view.spots.length
            ? `, of which the ${number(view.spots.length)} strongest are drawn`
            : "",
          indexing ? `. Squares mark ${counted(view.predictions.length, "prediction")}.` : "",
        ),
        note(view.file),
        note(
          `White is ${number(view.greys[0])} and black ${number(view.greys[1])}`,
          view.bin > 1 ? `, of the highest in each ${view.bin} × ${view.bin} pixels.` : ".",
          swatch("masked"),
          swatch("saturated"),
        ),
      );
    };
  });
  viewer.controls.prepend(...buttons);
  buttons[0].click();
  return section(
    "frames",
    "Frames",
    viewer.node,
    caption,
    note("Click the picture, and then scroll to zoom or drag to move."),
  );
}

function powderSection({ powder, spots }) {
  const viewer = new Viewer(["rings"]);
  viewer.show(powder);
  return section(
    "powder",
    "Virtual powder pattern",
    viewer.node,
    html(
      "p",
      {},
      `${counted(powder.count, "spot")} of all frames`,
      powder.count < spots ? " that have the size of the first" : "",
    ),
    note(`Black is ${number(powder.greys[1])} or more in ${powder.bin} × ${powder.bin} pixels.`),
  );
}

const profileSection = ({ profile, profiles, frames }) =>
  section(
    "profile",
    "Mean azimuthal profile",
    profile.points.length === 0
      ? note("There is none without the geometry, or with --no-profile.")
      : [
          profileChart(profile),
          note(
            `Corrected counts per pixel, from ${number(profiles)} of ${counted(frames, "frame")}.`,
            " Lone spikes are cut short.",
            profile.has_q ? " Dashed lines mark the strong ice rings, in Å." : "",
          ),
        ],
  );

const timingSection = ({ times, frames, device, threads }) =>
  section(
    "timings",
    "Timings",
    table(
      ["Stage", "Seconds", "µs per frame"],
      Object.entries(times)
        .filter(([, seconds]) => seconds > 0)
        .map(([stage, seconds]) => [
          stage,
          number(seconds, 3),
          number((1e6 * seconds) / frames, 1),
        ]),
    ),
    note(
      `On ${device}, summed over ${counted(threads, "thread")}.`,
      times.decode > 0 ? "" : " A GPU's stages are timed only with --timings.",
    ),
  );

const spotSections = (report) => [
  figures(report),
  adviceSection(report),
  report.grid && gridSection(report.grid),
  row("", frameSection(report), powderSection(report)),
  indexingSections(report),
  trends(report),
  profileSection(report),
  warningSection(report),
  timingSection(report),
  settingsSection(report),
];
