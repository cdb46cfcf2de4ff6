// The report of `evaluate`: its links from counts to examples, and its slider.

const viewer = document.querySelector("nnertk-viewer");
const scores = document.querySelector("#scores");

/** A link's own work, which needs no script, is to scroll to the examples. */
function followCounts() {
  document.addEventListener("click", (event) => {
    const link = event.target.closest("a[data-kind], a[data-cell]");
    if (!link) {
      return;
    }
    const { kind, type, cell } = link.dataset;
    if (cell) {
      chooseOnly({ description: link.title, accepts: (mention) => mention.cell === cell });
    } else {
      viewer.filters.choose({ kind, type });
    }
  });
}

function chooseOnly(only) {
  viewer.filters.choose({ type: "", only });
}

function parseFigure(figure) {
  return Number(figure.replaceAll(",", ""));
}

/** Each row holds its figures for every step: precision, recall, F1, predicted and correct. The first is the total. */
function followSlider(slider) {
  const rows = Array.from(scores.querySelectorAll("[data-steps]"), (row) => ({
    cells: row.querySelectorAll("td"),
    steps: JSON.parse(row.dataset.steps),
  }));
  const totals = rows[0].steps.map((figures) => figures.map(parseFigure));
  const [, , , allPredicted] = totals[0];

  function update(leastScore) {
    const step = Math.round(100 * leastScore);
    for (const { cells, steps } of rows) {
      cells.forEach((cell, column) => (cell.textContent = steps[step][column]));
    }
    const [precision, recall, , predicted] = totals[step];
    movePoint(precision, recall, predicted > 0);
    offerDropped(leastScore, allPredicted - predicted);
  }

  update(0);
  onSlide(slider, (leastScore) => {
    update(leastScore);
    viewer.strikeOut(leastScore);
  });
}

function movePoint(precision, recall, isShown) {
  const point = scores.querySelector(".chosen-point");
  point.setAttribute("cx", recall);
  point.setAttribute("cy", 100 - precision);
  point.setAttribute("visibility", isShown ? "visible" : "hidden");
}

function offerDropped(leastScore, total) {
  const link = scores.querySelector(".dropped a");
  scores.querySelector(".dropped span").hidden = total > 0;
  link.hidden = total === 0;
  link.textContent = `See the ${plural(total, "prediction")} that this drops`;
  link.onclick = () => {
    const accepts = ({ score }) => score !== null && score < leastScore;
    chooseOnly({ description: `Predictions that score under ${leastScore.toFixed(2)}`, accepts, total });
  };
}

followCounts();
revealControls(scores);
if (scores.querySelector(".slider")) {
  followSlider(scores.querySelector(".slider"));
}
