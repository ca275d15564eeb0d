// Files from a chooser, a drop or the clipboard, each with its name and sub-folders.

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

async function uploadAll(files, upload, report) {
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
      uploads[at] = { path: (await upload(file)).path, name };
      report(++done);
    }
  };
  await Promise.all([worker(), worker(), worker()]);
  return uploads;
}
