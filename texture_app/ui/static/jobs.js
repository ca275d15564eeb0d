// Polls the server: shows the jobs' progress, and has the panels follow any change of state.

const watched = new Map(); // each running job, and the tab that was open when it appeared

shell.pulse = async () => {
  const reply = await panel.server.act({ name: "pulse", args: {} }).catch(() => null);
  document.body.classList.toggle("offline", !reply?.data);
  if (!reply?.data) return;
  const { version, jobs, html } = reply.data;
  await panel.draw(html);
  for (const job of jobs) {
    if (job.status === "running") {
      if (!watched.has(job.id)) watched.set(job.id, currentTab());
    } else if (watched.has(job.id)) {
      if (job.status === "cancelled") toast("Cancelled.");
      if (job.status === "done" && job.message) toast(job.message);
      if (job.status === "done" && job.tab && watched.get(job.id) === currentTab()) goToTab(job.tab);
      watched.delete(job.id);
    }
  }
  shell.version = version;
  for (const other of shell.panels) if (other !== panel) other.catchUp();
};

(async function poll() {
  await shell.pulse();
  setTimeout(poll, watched.size ? 300 : 1000);
})();
