// The sections that every report has.
/* global html, section, note */
/* exported row, figure, adviceSection, warningSection, settingsSection */

const row = (kind, ...sections) => html("div", { class: `row ${kind}` }, ...sections);

const figure = (name, value, detail) =>
  html("section", {}, name, html("b", {}, value), note(detail));

const adviceSection = ({ advice }) =>
  advice.length === 0
    ? null
    : section(
        "advice",
        "Advice",
        advice.map(([topic, text]) => html("p", {}, html("b", {}, `${topic}: `), text)),
      );

const warningSection = ({ warnings }) =>
  warnings.length === 0
    ? null
    : section(
        "warnings",
        "Warnings",
        html(
          "ul",
          {},
          warnings.map((warning) => html("li", {}, warning)),
        ),
      );

/** Numbers that were worked out in binary have stray digits. */
const withoutNoise = (text) =>
  /^[-\d.,[\]]+$/.test(text)
    ? text.replace(/\d+\.\d+/g, (n) => Number(Number(n).toPrecision(10)))
    : text;

const settingsSection = ({ settings }) =>
  section(
    "settings",
    "Settings",
    html(
      "div",
      { class: "settings" },
      Object.entries(settings)
        .filter(([, value]) => typeof value === "string" && value !== "")
        .map(([name, value]) =>
          html("div", {}, html("span", {}, name), html("span", {}, withoutNoise(value))),
        ),
    ),
  );
