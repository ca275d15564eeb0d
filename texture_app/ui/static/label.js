// The labeller's name is saved on leaving its field, so that the next label already bears it.
panel.element.addEventListener("change", ({ target }) => {
  if (target.name !== "who") return;
  target.form.requestSubmit();
  target.blur();
});

// A new page of specimens is read from its top.
panel.element.addEventListener("click", ({ target }) => {
  if (target.matches("[data-set*=page], .confirming .primary")) scrollTo({ top: 0 });
});

// In the varied set, Enter moves on to the next leaf; after the last, it saves.
panel.element.addEventListener("keydown", (event) => {
  const fields = [...panel.element.querySelectorAll(".varied input")];
  const next = fields.includes(event.target) && fields[fields.indexOf(event.target) + 1];
  if (event.key !== "Enter" || event.isComposing || !next) return;
  event.preventDefault();
  next.focus();
});

// Ctrl+Z works in every mode. One at a time, the bench takes back its own steps instead.
document.addEventListener("keydown", (event) => {
  const asked = (event.ctrlKey || event.metaKey) && event.key === "z" && !event.repeat;
  const elsewhere = event.target.matches("[type=text]") || panel.element.querySelector("[data-mode=one]");
  if (asked && panel.visible && !elsewhere) panel.element.querySelector(".latest button")?.click();
});
