// A key acts at once on the card that is on show, and names that specimen in its request. Requests
// leave one at a time, in order. The server's answers never replace the specimen on show.

const bench = panel.element.querySelector(".bench");
const [images, choices, field, completions, saving, remarks] = [
  ".images", ".proposals", "input", ".completions", ".saving", ".remarks",
].map((selector) => bench.querySelector(selector));
const FEW_CARDS = 3;

let cards = []; // the first is on show
let species = [];
let skipped = [];
let steps = []; // what this page can undo, the latest last
let early = []; // keys that came when no card was left
let stale = true; // the cards are older than the labels
let working = false;
let interrupted = false; // so the images on show may have failed to load
let drawn = {};
const outbox = [];

const element = (tag, properties) => Object.assign(document.createElement(tag), properties);
const visible = () => bench.checkVisibility();

function draw() {
  const card = cards[0] ?? { handle: "", images: '<p class="loading">Loading…</p>', choices: "" };
  if (card.images !== drawn.images) images.innerHTML = card.images;
  if (card.choices !== drawn.choices) choices.innerHTML = card.choices;
  if (cards[1] && card.handle !== drawn.handle) element("div", { innerHTML: cards[1].images }); // preloads
  drawn = card;
  bench.dataset.specimen = card.specimen ?? "";
  bench.classList.toggle("stale", stale);
  saving.textContent = outbox.length ? `Saving ${outbox.length}…` : steps.length ? "All saved" : "";
}

function remark(text, kind) {
  const note = element("p", { className: `note ${kind}`, textContent: `${text} ` });
  note.append(element("button", { className: "link", textContent: "Dismiss", onclick: () => note.remove() }));
  remarks.querySelector(".warn")?.remove();
  remarks.append(note);
}

/** Waits for a server that is down or has no collection open yet, so a restart loses nothing. */
async function request(name, args) {
  const missed = () => {
    interrupted = true;
    early = []; // they were pressed with no specimen on show
  };
  for (;;) {
    const reply = await panel.inTurn(() => ask(panel.server.act, { name, args }, missed));
    if (reply.data || reply.error) return reply;
    missed();
    await pause(RETRY_MS);
  }
}

async function fetchCards() {
  const showing = cards[0]?.handle ?? null;
  stale = false;
  const unsent = () => outbox.flatMap(({ card }) => card?.handle ?? []);
  const { data, error } = await request("cards", { showing, later: [...skipped, ...unsent()] });
  if (error || !visible()) return error && remark(error, "bad");
  if (interrupted) [drawn, interrupted] = [{}, false];
  species = data.species;
  const spoken = new Set(unsent());
  const fresh = [data.showing, ...data.next].filter(Boolean);
  const gone = cards[0]?.handle === showing && !data.showing; // another collection is open
  const shown = gone ? null : (fresh.find(({ handle }) => handle === cards[0]?.handle) ?? cards[0]);
  const waiting = data.next.filter(({ handle }) => handle !== shown?.handle && !spoken.has(handle));
  const turn = ({ handle }) => skipped.indexOf(handle);
  cards = [shown, ...waiting.sort((a, b) => turn(a) - turn(b))].filter(Boolean);
  if (gone) steps = [];
  const keys = early.splice(0);
  if (cards.length || outbox.length || stale) keys.forEach(press); // else the queue has ended
}

async function deliver({ card, step, undo }) {
  if (undo) {
    const { error } = step.number ? await request("undo", { number: step.number }) : {};
    return error && toast(error, "bad");
  }
  const { data, error } = await request("name", { handle: card.handle, label: step.label, typed: step.typed });
  if (error) return remark(`${card.specimen} was not named ${step.label}. ${error}`, "bad");
  step.number = data.number;
  if (data.warning) remark(data.warning, "warn");
}

async function work() {
  draw();
  if (working) return;
  working = true;
  while (outbox.length || stale) {
    if (outbox.length) {
      await deliver(outbox[0]);
      outbox.shift();
      stale = true;
    }
    if (!outbox.length || cards.length <= FEW_CARDS) await fetchCards();
    draw();
  }
  working = false;
  shell.pulse();
}

/** `key` is {label}, {choice}, {skip} or {undo}. */
function press(key) {
  panel.note({ mode: "one" }); // and stays so, even if every label is undone
  if (early.length || !(cards.length || key.undo)) {
    early.push(key);
  } else if (key.undo) {
    const step = steps.pop();
    if (!step) return toast("There is no earlier step here. History can undo any other change.");
    if (step.label) outbox.push({ undo: true, step });
    cards = [step.card, ...cards.filter(({ handle }) => handle !== step.card.handle)];
    skipped = skipped.filter((handle) => handle !== step.card.handle);
    remarks.querySelector(".warn")?.remove();
  } else {
    const label = key.label ?? cards[0].names[key.choice - 1];
    if (!label && !key.skip) return;
    const card = cards.shift();
    const step = { card, label, typed: "label" in key };
    steps.push(step);
    if (label) outbox.push({ card, step });
    else skipped = [...skipped.filter((handle) => handle !== card.handle), card.handle];
  }
  stale = true;
  work();
}

const folded = (text) => text.normalize("NFD").replace(/\p{M}/gu, "").trim().toLowerCase();

function offer({ name, remark }) {
  const option = element("button", { type: "button", tabIndex: -1, value: name, textContent: name });
  if (remark) option.append(element("span", { className: "small soft", textContent: ` ${remark}` }));
  option.onclick = () => submit(name);
  return option;
}

async function complete() {
  const typed = folded(field.value);
  const place = (name) => folded(name).indexOf(typed);
  const matches = species.filter((name) => place(name) >= 0).sort((a, b) => place(a) - place(b)).slice(0, 6);
  const known = species.some((name) => name.toLowerCase() === field.value.trim().toLowerCase());
  completions.hidden = !typed;
  completions.replaceChildren(
    ...matches.map((name) => offer({ name })),
    ...(known ? [] : [element("p", { className: "small soft", textContent: "Enter saves it as a new species" })]),
  );
  const listed = await checklistNames(panel, field);
  const offered = new Set([...completions.querySelectorAll("button")].map(({ value }) => value));
  const others = listed.filter(({ name }) => !offered.has(name) && offered.add(name));
  for (const other of others) completions.insertBefore(offer(other), completions.querySelector("p"));
}

/** Fills the field with the next or previous match. Gives false if there is no other. */
function cycle(by) {
  const options = [...completions.querySelectorAll("button")];
  const at = options.findIndex(({ value }) => value === field.value);
  const option = options[at + by];
  if (completions.hidden || !option) return false;
  field.value = option.value;
  completions.querySelector("p")?.remove();
  for (const other of options) other.classList.toggle("chosen", other === option);
  return true;
}

function submit(label) {
  field.value = "";
  completions.hidden = true;
  bench.focus({ preventScroll: true });
  if (label.trim()) press({ label: label.trim() });
}

function commandOf({ key, ctrlKey, metaKey, altKey, shiftKey }) {
  if (ctrlKey || metaKey) return key.toLowerCase() === "z" && !shiftKey && { undo: true };
  if (altKey) return null;
  if (/^[1-3]$/.test(key)) return (!cards.length || key <= cards[0].names.length) && { choice: Number(key) };
  return { Enter: { choice: 1 }, ArrowRight: { skip: true }, ArrowLeft: { undo: true } }[key];
}

document.addEventListener("keydown", (event) => {
  const { key, target } = event;
  if (!visible() || event.isComposing || document.querySelector("dialog[open]")) return;
  if (target === field) {
    const by = { Tab: event.shiftKey ? -1 : 1, ArrowDown: 1, ArrowUp: -1 }[key];
    if (by && cycle(by)) event.preventDefault();
    if (key === "Escape") submit("");
    if (field.value || /^\d$/.test(key)) return;
  } else if (target.matches("input, select, textarea")) return;
  if (target.matches("button") && ["Enter", " "].includes(key)) return;
  const command = commandOf(event);
  if (command) {
    event.preventDefault();
    if (!event.repeat) press(command); // a key that is held down confirms one specimen, not all
  } else if (key.length === 1 || ["Dead", "Process"].includes(key)) {
    const shortcut = (event.ctrlKey || event.metaKey) && !event.altKey && key !== "v";
    if (!shortcut) field.focus({ preventScroll: true });
  }
});
field.addEventListener("input", complete);
field.form.addEventListener("submit", () => submit(field.value));
bench.addEventListener("click", ({ target }) => {
  const key = target.closest("[data-key]")?.dataset.key;
  if (Number(key)) acted = true;
  if (key) press(Number(key) ? { choice: Number(key) } : { [key]: true });
});
// The keys stay the bench's, where Enter would otherwise press that button again.
document.addEventListener("click", ({ target, detail: byMouse }) => {
  const button = target.closest(byMouse ? "button" : "#label-tab button");
  if (button && visible()) bench.focus({ preventScroll: true });
}, { capture: true });
addEventListener("beforeunload", (event) => outbox.length + early.length && event.preventDefault());

function refresh() {
  if (!visible()) return;
  stale = true;
  work();
}
panel.onChange(refresh);

// While it was out of sight, the labels may have changed in any way.
let wasVisible = false;
new ResizeObserver(() => {
  if (visible() === wasVisible) return;
  wasVisible = !wasVisible;
  if (wasVisible) bench.focus({ preventScroll: true });
  else [cards, steps, early, field.value, completions.hidden] = [[], [], [], "", true];
  draw(); // or the card of before would seem to be on show when the bench returns
  refresh();
}).observe(bench);
