// Shows one year's row of the table in the legend, and dims the lines that are not pointed at.

const [plot, cursor, chooser, chosen, slider] = ["plot", "cursor", "chooser", "chosen", "year"].map((id) => document.getElementById(id));
const rows = [...document.querySelectorAll("tbody tr")];

function choose(index) {
  const { cells, dataset } = rows[index];
  slider.value = index;
  chosen.value = slider.ariaValueText = cells[0].textContent;
  for (const end of ["x1", "x2"]) cursor.setAttribute(end, dataset.place);
  document.querySelectorAll(".value").forEach((value, n) => (value.textContent = cells[n + 1].textContent));
}

function chooseNearest({ clientX }) {
  const { left, width } = plot.getBoundingClientRect();
  const distances = rows.map(({ dataset }) => Math.abs(left + (width * parseFloat(dataset.place)) / 100 - clientX));
  choose(distances.indexOf(Math.min(...distances)));
}

function highlight({ target }) {
  const line = target.closest("[data-line]")?.dataset.line;
  for (const part of document.querySelectorAll(".chart [data-line]")) {
    part.classList.toggle("dim", Boolean(line) && part.dataset.line !== line);
  }
}

slider.addEventListener("input", () => choose(slider.value));
for (const type of ["pointerdown", "pointermove"]) plot.addEventListener(type, chooseNearest);
for (const type of ["pointerover", "focusin"]) document.documentElement.addEventListener(type, highlight);
chooser.hidden = false;
choose(rows.length - 1);
