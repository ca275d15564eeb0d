// The page's half of panel.py. Templates say what happens through attributes:
//   data-do="action"      on a button or form: call it, with data-args and the form's fields
//   data-confirm="text"   ask first
//   data-set='{"a": 1}'   set the tab's parameters, which the panels' views receive
//   data-param            on a field: set the parameter of its name as it changes
//   data-upload="action"  on a file input or drop zone: upload, then call it with `files`
//   data-anywhere         on a drop zone: it also takes what is dropped elsewhere on the page
//   data-region="action"  on a scan: call it with the `region` that is dragged out
//   data-tab="train"      go to that tab
//   data-zoom="address"   show that image large, captioned with the element's title
//   data-check="all|none" tick or clear the form's boxes
// A field whose name ends in [] gives a list.

const shell = { panels: [], params: {}, version: null, pulse: async () => {} };

function toast(text, kind = "") {
  const note = Object.assign(document.createElement("p"), { className: `toast ${kind}` });
  note.textContent = text;
  note.setAttribute("role", kind === "bad" ? "alert" : "status");
  note.onclick = () => note.remove();
  const tray = document.querySelector(".toasts") ?? document.createElement("div");
  tray.className = "toasts";
  document.body.append(tray);
  tray.append(note);
  setTimeout(() => note.remove(), kind === "bad" ? 15000 : 5000);
  return note;
}

function zoom(address, caption = "") {
  const dialog = Object.assign(document.createElement("dialog"), { className: "zoom" });
  dialog.append(
    Object.assign(new Image(), { src: address, alt: caption }),
    Object.assign(document.createElement("p"), { textContent: caption }),
  );
  dialog.onclick = () => dialog.close();
  dialog.onclose = () => dialog.remove();
  document.body.append(dialog);
  dialog.showModal();
}

const currentTab = () => document.querySelector("#tabs [role=tab][aria-selected=true]")?.dataset.tabId;

function goToTab(name) {
  document.querySelector(`#tabs [role=tab][data-tab-id="${name}"]`)?.click();
}

function fieldsOf(form, submitter) {
  const fields = {};
  for (const { name } of form.elements) if (name.endsWith("[]")) fields[name.slice(0, -2)] = [];
  for (const [name, value] of new FormData(form, submitter)) {
    if (name.endsWith("[]")) fields[name.slice(0, -2)].push(value);
    else fields[name] = value;
  }
  return fields;
}

// Gradio patches elements by position, so what the user typed, ticked or unfolded is carried
// over by name. Where the server has changed a default, the server wins.
function entriesIn(element) {
  const entries = new Map();
  const where = (field) => `${field.form?.dataset.do}/${field.form?.dataset.args}/${field.id || field.name}`;
  for (const node of element.querySelectorAll("input:not([type=file]), select option, details[id]")) {
    const [key, property, initial] = node.matches("details")
      ? [node.id, "open", node.dataset.open !== undefined]
      : node.matches("option")
        ? [`${where(node.closest("select"))}/${node.value}`, "selected", node.defaultSelected]
        : node.matches("[type=checkbox], [type=radio]")
          ? [`${where(node)}/${node.value}`, "checked", node.defaultChecked]
          : [where(node), "value", node.defaultValue];
    entries.set(key, { node, property, initial, now: node[property] });
  }
  return entries;
}

class Panel {
  #asked = 0;
  #listeners = [];
  #seen = null;

  constructor(parts) {
    Object.assign(this, parts);
    this.params = shell.params[this.tab] ??= {};
  }

  get visible() {
    return this.element.checkVisibility();
  }

  /** Run `listener` whenever the panel is in sight and the server's state has changed. */
  onChange(listener) {
    this.#listeners.push(listener);
  }

  async catchUp() {
    if (!this.visible || this.#seen === shell.version) return;
    this.#seen = shell.version;
    if (this.live) await this.refresh();
    for (const listener of this.#listeners) listener();
  }

  async refresh() {
    const ticket = ++this.#asked;
    const reply = await this.server.show(this.params).catch(() => null);
    if (!reply) this.#seen = null; // so that the next pulse asks again
    if (reply && ticket === this.#asked) await this.draw(reply.html);
  }

  async draw(html) {
    if (html === this.props.value) return;
    const before = entriesIn(this.element);
    this.props.value = html;
    await Promise.resolve(); // Gradio patches the elements in a microtask
    for (const [key, { node, property, initial }] of entriesIn(this.element)) {
      const old = before.get(key);
      const typing = old?.node === document.activeElement && property === "value";
      const value = old && (typing || old.initial === initial) ? old.now : initial;
      if (node[property] !== value) node[property] = value;
      if (typing && node !== old.node) node.focus();
    }
    this.element.dispatchEvent(new Event("drawn"));
  }

  /** Set parameters of this tab, and show its panels anew. */
  async set(params) {
    Object.assign(this.params, params);
    const others = shell.panels.filter((panel) => panel.tab === this.tab && panel.live);
    await Promise.all(others.map((panel) => panel.refresh()));
  }

  /** Call an action and do what its Reply says. Gives its data, or undefined on an error. */
  async call(name, args = {}) {
    const reply = await this.server.act({ name, args }).catch(() => null);
    if (!reply || reply.error) {
      toast(reply?.error ?? "The app does not answer. Start it again, then reload.", "bad");
      return undefined;
    }
    if (reply.toast) toast(reply.toast);
    if (reply.download) {
      Object.assign(document.createElement("a"), { href: reply.download, download: "" }).click();
    }
    if (reply.params) await this.set(reply.params);
    return reply.data;
  }

  /** Call an action, then show what it changed. */
  async run(name, args) {
    const data = await this.call(name, args);
    await Promise.all([shell.pulse(), this.set({})]);
    return data;
  }

  async send(name, files) {
    files = files.filter(({ name }) => !/(^|\/)\./.test(name));
    if (!files.length) return toast("There are no files in that. Choose images or a folder.", "bad");
    const note = Object.assign(document.createElement("p"), { className: "toast uploading" });
    const report = (done) => (note.textContent = `Uploading: ${done} of ${files.length} files`);
    report(0);
    document.body.append(note);
    try {
      await this.run(name, { files: await uploadAll(files, this.upload, report) });
    } catch (error) {
      toast(error.message, "bad");
    } finally {
      note.remove();
    }
  }

  listen() {
    const on = (type, selector, handle) =>
      this.element.addEventListener(type, (event) => {
        const target = event.target.closest(selector);
        if (target) handle(target, event);
      });
    const perform = async (node, fields = {}) => {
      const { do: name, args = "{}", confirm: question } = node.dataset;
      if (node.ariaBusy || (question && !confirm(question))) return;
      node.ariaBusy = "true";
      await this.run(name, { ...JSON.parse(args), ...fields });
      node.ariaBusy = null;
    };
    on("click", "[data-do]:not(form)", (node) => perform(node));
    on("submit", "form", (form, event) => {
      event.preventDefault();
      if (form.dataset.do) perform(form, fieldsOf(form, event.submitter));
    });
    on("click", "[data-set]", (node) => this.set(JSON.parse(node.dataset.set)));
    let pause;
    on("input", "[data-param]", (field) => {
      this.params[field.name] = field.type === "checkbox" ? field.checked : field.value;
      clearTimeout(pause);
      const typed = field.matches("[type=text], [type=number], [type=search]");
      pause = setTimeout(() => this.set({}), typed ? 150 : 0);
    });
    on("pointerdown", "[data-region]", (scan, event) => {
      const { region: name, args } = scan.dataset;
      if (event.button) return;
      dragRegion(scan, event, (region) => this.run(name, { ...JSON.parse(args), region }));
    });
    on("click", "[data-tab]", (node) => goToTab(node.dataset.tab));
    on("click", "[data-zoom]", (node) => zoom(node.dataset.zoom, node.title));
    on("click", "[data-check]", (button) => {
      for (const box of button.form.querySelectorAll("[type=checkbox]")) {
        box.checked = button.dataset.check === "all";
      }
    });
    on("change", "input[data-upload]", (input) => {
      this.send(input.dataset.upload, chosenFiles(input.files));
      input.value = "";
    });
    on("dragover", "[data-upload]", (zone) => zone.classList.add("over"));
    on("dragleave", "[data-upload]", (zone) => zone.classList.remove("over"));
  }
}

async function mountPanel(parts) {
  const panel = new Panel(parts);
  shell.panels.push(panel);
  panel.listen();
  await panel.refresh();
  new IntersectionObserver(() => panel.catchUp()).observe(panel.element);
  return panel;
}

// A file dropped beside a drop zone would otherwise replace the app.
addEventListener("dragover", (event) => {
  if (event.dataTransfer?.types.includes("Files")) event.preventDefault();
});

addEventListener("drop", async (event) => {
  if (!event.dataTransfer?.types.includes("Files")) return;
  event.preventDefault();
  const zone =
    event.target.closest("[data-upload]") ??
    [...document.querySelectorAll("[data-anywhere]")].find((one) => one.checkVisibility());
  if (!zone) {
    return toast("To name these, drop them in Classify. To open them, press Open another… in Collection.");
  }
  zone.classList.remove("over");
  const panel = shell.panels.find(({ element }) => element.contains(zone));
  panel.send(zone.dataset.upload, await droppedFiles(event.dataTransfer));
});
