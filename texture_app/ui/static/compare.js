// A comparison that has just finished is brought into sight.

const outcome = () => panel.element.querySelector(".comparison");
let shown = outcome()?.dataset.created;
panel.element.addEventListener("drawn", () => {
  if (shown !== outcome()?.dataset.created) outcome()?.scrollIntoView({ block: "nearest" });
  shown = outcome()?.dataset.created;
});
