// Files from a chooser, a drop or the clipboard, each with its name and sub-folders.

const UPLOAD_TRIES = 4;
const classifyPanel = Promise.withResolvers(); // Gradio mounts a tab when it is first opened

const chosenFiles = (files) =>
  [...files].map((file) => ({ file, name: file.webkitRelativePath || file.name }));

async function droppedFiles(transfer) {
  const entries = [...transfer.items].map((item) => item.webkitGetAsEntry?.()).filter(Boolean);
  if (!entries.length) return chosenFiles(transfer.files);
  const found = [];
  for (const entry of entries) {
    if (entry.isFile) {
      const file = await new Promise((resolve, reject) => entry.file(resolve, reject));
      found.push({ file, name: entry.fullPath.slice(1) });
      continue;
    }
    const reader = entry.createReader();
    const next = () => new Promise((resolve, reject) => reader.readEntries(resolve, reject));
    for (let batch; (batch = await next()).length; ) entries.push(...batch);
  }
  return found;
}

async function upload(file, name) {
  const body = new FormData();
  body.append("files", file);
  for (let tries = 1; tries <= UPLOAD_TRIES; tries++) {
    const response = await fetch("/gradio_api/upload", { method: "POST", body }).catch(() => null);
    if (response?.ok) return { path: (await response.json())[0], name };
    await pause(RETRY_MS);
  }
  throw new Error(`${name} could not be uploaded. Check that the app runs and that its disk has room.`);
}

async function uploadAll(files, report) {
  const limit = window.gradio_config.max_file_size;
  const large = files.find(({ file }) => file.size > limit);
  if (large) {
    throw new Error(
      `${large.name} is over the upload limit of ${limit / 1e9} GB. Give its path instead.`,
    );
  }
  const uploads = [];
  const waiting = files.entries();
  let done = 0;
  const worker = async () => {
    for (const [at, { file, name }] of waiting) {
      uploads[at] = await upload(file, name);
      report(++done);
    }
  };
  await Promise.all([worker(), worker(), worker()]);
  return uploads;
}

// A file dropped beside a drop zone would otherwise replace the app.
addEventListener("dragover", (event) => {
  if (event.dataTransfer?.types.includes("Files")) event.preventDefault();
});

// What the open tab has no use for goes to Classify, which names scans and imports models.
addEventListener("drop", async (event) => {
  if (!event.dataTransfer?.types.includes("Files")) return;
  event.preventDefault();
  const aimed = event.target.closest("[data-upload]");
  aimed?.classList.remove("over");
  const files = await droppedFiles(event.dataTransfer);
  const takes = ({ dataset: { anywhere: suffixes } }) =>
    files.every(({ name }) => suffixes.split(" ").some((suffix) => name.toLowerCase().endsWith(suffix)));
  const zones = [...document.querySelectorAll("[data-anywhere]")];
  const zone = aimed?.isConnected ? aimed : zones.find((one) => one.checkVisibility() && takes(one));
  const isModel = files.length === 1 && /\.model$/i.test(files[0].name);
  const owner = shell.panels.find(({ element }) => element.contains(zone));
  if (zone && !isModel) return owner.send(zone.dataset.upload, files);
  await shell.pulse();
  if (!isModel && !shell.hasModel) {
    return toast(
      "To name these, train or import a model, and then drop them in Classify. " +
        "To open them, press Open another… in Collection.",
    );
  }
  goToTab("classify");
  (await classifyPanel.promise).send("upload", files);
});
