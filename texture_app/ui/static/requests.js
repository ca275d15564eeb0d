// Requests get lost, hang and overtake each other. Each is sent again until it is answered, under
// one id, so that the server (replies.py) carries it out once.

const RETRY_MS = 500, SILENCE_MS = 4000;
const MISSES_TO_OFFLINE = 3;

const pause = (ms) => new Promise((resume) => setTimeout(resume, ms));

/** The reply to `send(request)`, or null once `giveUp` says so, after that many misses in a row. */
function ask(send, request, giveUp = (misses) => false) {
  const id = crypto.randomUUID();
  return new Promise((resolve) => {
    let misses = 0, timer, over;
    const end = (reply) => ((over = true), clearTimeout(timer), resolve(reply));
    const later = (step, ms) => (clearTimeout(timer), (timer = setTimeout(step, ms)));
    const missed = () => {
      if (++misses >= MISSES_TO_OFFLINE) document.body.classList.add("offline");
      giveUp(misses) ? end(null) : later(attempt, RETRY_MS);
    };
    async function attempt() {
      later(missed, SILENCE_MS);
      const reply = await send({ id, ...request }).catch(() => null); // Gradio gives undefined
      if (over) return;
      if (!reply) return missed();
      misses = 0;
      document.body.classList.remove("offline");
      reply.working ? later(attempt, SILENCE_MS) : end(reply);
    }
    attempt();
  });
}

/** Gives a function that runs the tasks handed to it one after another. */
function inTurn() {
  let last = Promise.resolve();
  return (task) => (last = last.then(task, task));
}
