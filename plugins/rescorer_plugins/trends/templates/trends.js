// Shows one year's row of the table in the legend, and dims the lines that are not pointed at.

const [chooser, chosen, slider] = ["chooser", "chosen", "year"].map((id) => document.getElementById(id));
const rows = [...document.querySelectorAll("tbody tr")];
const charts = document.querySelectorAll(".chart");

// A row's place is its year's distance along the axis, in percent.
const across = ({ x, width }, row) => x + (width * row.dataset.place) / 100;

function moveCursor(row) {
  for (const chart of charts) {
    const frame = chart.querySelector(".frame").getBBox();
    chart.querySelector(".cursor").setAttribute("d", `M${across(frame, row)} ${frame.y}v${frame.height}`);
  }
}

function choose(index) {
  const { cells } = rows[index];
  slider.value = index;
  chosen.value = slider.ariaValueText = cells[0].textContent;
  moveCursor(rows[index]);
  document.querySelectorAll(".value").forEach((value, n) => (value.textContent = cells[n + 1].textContent));
}

function chooseNearest({ clientX, currentTarget }) {
  const frame = currentTarget.querySelector(".frame").getBoundingClientRect();
  const distances = rows.map((row) => Math.abs(across(frame, row) - clientX));
  choose(distances.indexOf(Math.min(...distances)));
}

function highlight({ target }) {
  const line = target.closest("[data-series]")?.dataset.series;
  for (const part of document.querySelectorAll(".chart [data-series]")) {
    part.classList.toggle("dim", Boolean(line) && part.dataset.series !== line);
  }
}

slider.addEventListener("input", () => choose(slider.value));
for (const chart of charts) {
  chart.querySelector(".frame").insertAdjacentHTML("afterend", '<path class="cursor"/>');
  for (const type of ["pointerdown", "pointermove"]) chart.addEventListener(type, chooseNearest);
}
// A hidden drawing cannot be measured, so its cursor is placed when a new width shows it.
addEventListener("resize", () => moveCursor(rows[slider.value]));
for (const type of ["pointerover", "focusin"]) document.documentElement.addEventListener(type, highlight);
chooser.hidden = false;
choose(rows.length - 1);
