// The matrix from the keyboard and under the pointer. Only cells that hold images are elements.

const one = (selector) => panel.element.querySelector(selector);
const all = (selector) => [...panel.element.querySelectorAll(selector)];
const STEPS = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] };

panel.element.addEventListener("keydown", (event) => {
  const step = STEPS[event.key];
  if (!step || !event.target.matches(".cells button")) return;
  event.preventDefault();
  const from = event.target.dataset;
  const ahead = all(".cells button").flatMap((cell) => {
    const [down, right] = [cell.dataset.row - from.row, cell.dataset.column - from.column];
    const along = down * step[0] + right * step[1];
    const aside = Math.abs(down * step[1] + right * step[0]);
    return along > 0 ? [{ cell, along, aside }] : [];
  });
  ahead.sort((a, b) => a.aside - b.aside || a.along - b.along)[0]?.cell.focus();
});

for (const type of ["pointerover", "focusin"]) {
  panel.element.addEventListener(type, ({ target }) => {
    if (!target.matches(".cells button")) return;
    one(".readout").textContent = target.ariaLabel;
    for (const name of all(".pointed")) name.classList.remove("pointed");
    one(".truths").children[target.dataset.row].classList.add("pointed");
    one(".answers").children[target.dataset.column].classList.add("pointed");
  });
}

// A cell can be chosen from far down the page.
let shown;
panel.element.addEventListener("drawn", () => {
  if (shown === panel.params.cell) return;
  shown = panel.params.cell;
  for (const selector of shown ? [".cells [aria-pressed=true]", ".inside .tile"] : []) {
    one(selector)?.scrollIntoView({ block: "nearest", inline: "nearest" });
  }
});
