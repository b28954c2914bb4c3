// The heat maps of a grid scan, and its crystals.
/* global html, section, note, table, number, counted, clamp, most */
/* exported gridSection */

const heatColour = (share) => `hsl(${265 - 210 * share} ${55 + 40 * share}% ${14 + 50 * share}%)`;

const missingColour = "#c9ced6";

/** Over x and the grid's `axis`, which is 1 for y and 2 for z. A missing cell is null. */
function heatMap(grid, { bin, rows }, axis, describe) {
  const [width, height] = [grid.grid[0], grid.grid[axis]];
  const best = most(rows.flat());
  const canvas = html("canvas", { width: rows[0].length, height: rows.length });
  const pen = canvas.getContext("2d");
  rows.forEach((row, y) =>
    row.forEach((spots, x) => {
      pen.fillStyle = spots === null ? missingColour : heatColour(spots / (best || 1));
      pen.fillRect(x, y, 1, 1);
    }),
  );

  const name = "xyz"[axis];
  const readout = html("p", { class: "note readout" });
  canvas.onpointermove = ({ offsetX, offsetY }) => {
    const x = clamp(Math.floor((offsetX / canvas.clientWidth) * width), 0, width - 1);
    const y = clamp(Math.floor((offsetY / canvas.clientHeight) * height), 0, height - 1);
    const spots = rows[Math.floor(y / bin[1])][Math.floor(x / bin[0])];
    readout.textContent = `x ${x}, ${name} ${y}: ${spots === null ? "missing" : describe(spots)}`;
  };

  const across = (vector) => `${(100 * vector[0]) / width}%`;
  const down = (vector) => `${(100 * vector[axis]) / height}%`;
  const at = (place) => `left: ${across(place)}; top: ${down(place)}`;
  const marks = grid.crystals.slice(0, 9).flatMap(({ rank, centre, size, box }) => [
    html("div", {
      class: "box",
      style: `${at(box[0])}; width: ${across(size)}; height: ${down(size)}`,
    }),
    html("div", { class: "centre", style: at(centre) }, `${rank}`),
  ]);
  const ratio = clamp(width / height, 0.2, 12);
  const swatch = (colour) => html("span", { class: "swatch", style: `background: ${colour}` });
  return html(
    "div",
    {},
    html(
      "div",
      { class: "map", style: `aspect-ratio: ${ratio}; max-width: ${400 * ratio}px` },
      canvas,
      marks,
    ),
    note(
      `${width} cells of x to the right, ${height} of ${name} downwards.`,
      swatch(heatColour(0)),
      "0",
      best > 0 ? [swatch(heatColour(1)), describe(best)] : [],
      rows.flat().includes(null) ? [swatch(missingColour), "missing"] : [],
      bin[0] * bin[1] > 1 ? `. The best of each ${bin.join(" × ")} cells is shown.` : "",
    ),
    readout,
  );
}

function crystalList({ crystals, count, error, step_um: step }) {
  if (error) return html("p", {}, `No centres: ${error}.`);
  if (count === 0) return html("p", {}, "No crystal was found.");
  const rows = crystals.map((crystal) => [
    `${crystal.rank}`,
    (crystal.centre_um || crystal.centre).map((value) => number(value, step ? 1 : 2)).join(", "),
    (crystal.size_um || crystal.size).map((value) => Number(value.toPrecision(6))).join(" × "),
    number(crystal.cells),
    number(crystal.total),
    [crystal, crystal.second_scan]
      .filter(Boolean)
      .map((view) => view.best_image)
      .join(", "),
  ]);
  const motors = Object.entries(crystals[0].motors_um || {}).map(
    ([name, position]) => `${name} ${number(position, 1)}`,
  );
  return html(
    "div",
    {},
    table(["Rank", "Centre", "Size", "Cells", "Total", "Best image"], rows),
    note(
      step
        ? "Centres and sizes are in µm, from the outer corner of the first cell."
        : "Centres and sizes are in cells, and the first cell has its centre at 0.5.",
      count > crystals.length ? ` These are the best of ${number(count)} crystals.` : "",
      motors.length > 0 ? ` The motors centre the best at ${motors.join(", ")} µm.` : "",
    ),
  );
}

function gridSection(grid) {
  const kinds = [
    ["Spots", grid.maps, (count) => counted(count, "spot")],
    ["Quality", grid.quality_maps, (score) => `quality ${number(score)}`],
    ["Indexed spots", grid.indexed_maps, (count) => counted(count, "indexed spot")],
  ].filter(([, maps]) => maps);
  const charts = html("div", { class: "row charts" });
  const buttons = kinds.map(([name]) => html("button", {}, name));
  kinds.forEach(([, maps, describe], kind) => {
    buttons[kind].onclick = () => {
      buttons.forEach((button, other) => button.setAttribute("aria-pressed", other === kind));
      charts.replaceChildren(
        ...maps.map((map, i) => heatMap(grid, map, i + 1, describe)),
        crystalList(grid),
      );
    };
  });
  buttons[0].click();
  return section(
    "grid",
    "Grid scan",
    html("div", { class: "controls" }, buttons),
    charts,
    note("Quality is the intensity of the spots outside the ice rings, over their resolution."),
    grid.lost_frames > 0
      ? html("p", {}, `${counted(grid.lost_frames, "lost frame")} counted as empty.`)
      : null,
  );
}
