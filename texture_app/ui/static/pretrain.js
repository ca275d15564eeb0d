// The curve follows the training. Only this tab needs to know of each new step.

(async function follow() {
  if (panel.visible && panel.element.querySelector("[data-training]")) {
    await panel.refresh().catch(() => {});
  }
  setTimeout(follow, 1000);
})();
