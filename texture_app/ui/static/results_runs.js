// A reopened run's results are at the top of the page; a name to change wants the keyboard.

panel.element.addEventListener("click", ({ target }) => {
  if (target.dataset.do === "reopen") scrollTo({ top: 0 });
});

// So are those of a test that has just finished.
const tests = () => panel.element.querySelectorAll("tr[data-test]").length;
let known = tests();
panel.element.addEventListener("drawn", () => {
  if (tests() > known && panel.element.offsetParent) scrollTo({ top: 0 });
  known = tests();
});

let renaming;
panel.element.addEventListener("drawn", () => {
  if (renaming === panel.params.renaming) return;
  renaming = panel.params.renaming;
  const field = panel.element.querySelector("input");
  field?.focus();
  field?.select();
});
