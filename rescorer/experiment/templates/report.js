"use strict";
const BLUE = "#1f66c1", GREY = "#8792a2", ORANGE = "#d9660b";
// Plotly reads its labels as markup.
const plain = (text) => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;");

for (const heading of document.querySelectorAll(".sortable th")) {
  heading.onclick = () => {
    const sign = heading.ariaSort === "ascending" ? -1 : 1;
    for (const other of heading.parentNode.children) other.ariaSort = null;
    heading.ariaSort = sign > 0 ? "ascending" : "descending";
    const body = heading.closest("table").tBodies[0];
    const compare = (...rows) => {
      const [a, b] = rows.map((row) => row.cells[heading.cellIndex]);
      if (!heading.cellIndex) return sign * a.textContent.localeCompare(b.textContent, "en", { numeric: true });
      const [x, y] = [a.dataset.number, b.dataset.number];
      return x && y ? sign * (x - y) : !x - !y;
    };
    body.append(...[...body.rows].sort(compare));
  };
}

function draw(element, task, traces, xaxis) {
  const baseline = { type: "line", xref: "paper", x0: 0, x1: 1, y0: task.baseline, y1: task.baseline,
    line: { color: GREY, dash: "dash", width: 1 }, label: { text: "no model", textposition: "end", font: { color: GREY } } };
  return Plotly.react(element, traces, {
    xaxis: { automargin: true, zeroline: false, ...xaxis },
    yaxis: { title: { text: plain(task.label) }, automargin: true, zeroline: false },
    shapes: task.baseline ? [baseline] : [],
    margin: { t: 30, r: 10, b: 45, l: 55 },
    legend: { orientation: "h", y: 1, yanchor: "bottom" },
    font: { family: "system-ui, sans-serif" },
    hovermode: "closest",
    dragmode: false,
  }, { responsive: true, displayModeBar: false });
}

function scatter(task, text, chosen) {
  return [true, false].map((comparable) => {
    const models = task.models.filter((m) => m.comparable === comparable && Object.hasOwn(m.perplexities, text));
    return {
      name: comparable ? "comparable" : "another vocabulary",
      mode: "markers",
      x: models.map((m) => m.perplexities[text]),
      y: models.map((m) => m.value),
      text: models.map((m) => plain(m.name)),
      customdata: models.map((m) => m.name),
      marker: { size: 9, symbol: comparable ? "circle" : "diamond-open", line: { width: comparable ? 0 : 2 },
        color: models.map((m) => (m.name === chosen ? ORANGE : BLUE)) },
      hovertemplate: "%{text}<br>perplexity %{x:,.1f}<br>%{y:.2f}<extra></extra>",
    };
  });
}

function curves(task, chosen) {
  return task.models.toSorted((a, b) => (a.name === chosen) - (b.name === chosen)).map((m) => ({
    mode: m.name === chosen ? "lines+markers" : "lines",
    x: m.curve.map((point) => point[0]),
    y: m.curve.map((point) => point[1]),
    text: m.curve.map(() => plain(m.name)),
    customdata: m.curve.map(() => m.name),
    line: m.name === chosen ? { color: ORANGE, width: 2.5 } : { color: "#c3ccd8", width: 1 },
    hovertemplate: "%{text}<br>%{y:.2f}<extra></extra>",
    showlegend: false,
  }));
}

JSON.parse(document.getElementById("plots").textContent).forEach((task, number) => {
  const section = document.getElementById(`task-${number}`);
  const [text, model] = section.querySelectorAll("select"), plots = section.querySelectorAll(".plot");
  if (!text) return;
  const update = () => {
    for (const { name, value } of [text, model]) {
      for (const part of section.querySelectorAll(`[data-${name}]`)) part.hidden = part.dataset[name] !== value;
    }
    draw(plots[0], task, scatter(task, text.value, model.value), { type: "log", title: { text: "Perplexity" } });
    if (task.models.some((m) => m.curve.length)) {
      draw(plots[1], task, curves(task, model.value), { title: { text: "LM weight, as a multiple of that used" } });
    }
  };
  text.onchange = model.onchange = update;
  update();
  for (const plot of plots) {
    plot.on?.("plotly_click", (event) => { model.value = event.points[0].customdata; update(); });
  }
});
