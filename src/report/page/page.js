// Draws the page from its JSON.
/* global html, spotSections, hitSections */

const report = JSON.parse(document.getElementById("report").textContent);
const details = [report.file, report.detector, report.format, `braggart ${report.version}`];
document.title = `${report.file}: braggart report`;
document
  .querySelector("main")
  .replaceWith(
    html(
      "main",
      {},
      html(
        "header",
        {},
        html("h1", {}, report.file.split("::")[0].split("/").pop()),
        html("p", {}, details.filter(Boolean).join(" · ")),
      ),
      ...(report.kind === "hits" ? hitSections(report) : spotSections(report)),
    ),
  );
