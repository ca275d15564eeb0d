// Fields for a species' name also offer the checklist's names that begin as typed.

/** Gives [{name, remark}], or none if the field holds something else by then. */
async function checklistNames(panel, field) {
  const typed = field.value;
  const stale = () => field.value !== typed;
  const reply = await ask(panel.server.act, { name: "complete", args: { typed } }, stale);
  return (!stale() && reply?.data) || [];
}

addEventListener("input", async ({ target: field }) => {
  if (!field.list?.matches(".species")) return;
  const { list } = field;
  const names = await checklistNames(shell.panels.find(({ element }) => element.contains(field)), field);
  if (!names.length) return;
  for (const option of list.querySelectorAll(".listed")) option.remove();
  const own = new Set([...list.options].map(({ value }) => value));
  for (const { name, remark } of names.filter(({ name, remark }) => remark || !own.has(name))) {
    list.append(Object.assign(new Option(remark, name), { className: "listed" }));
  }
});
