// The server's page. The form is posted in the background, and parts of the answer replace their namesakes here.
// So the text stays in its box, whatever becomes of the request.

const DRAFT_KEY = "nnertk text";
const UNREACHABLE = "The server did not answer. Check that it is still running, and try again.";

const form = document.querySelector("form");
const byId = (id) => document.getElementById(id);
const textBox = byId("text");
const tokenBox = byId("token");
let inFlight = null;

/** A failure whose message is for the user. */
class Refusal extends Error {}

/** Only the characters that a form's syntax uses are escaped, or a text in Arabic would be sent at thrice its size. */
function formBody(text) {
  const escape = (value) => value.replace(/[%&+]/g, encodeURIComponent);
  return new Blob([`token=${escape(tokenBox?.value ?? "")}&text=${escape(text)}`]);
}

/** The page that the server answers a text with. */
async function ask(text, signal) {
  const body = formBody(text);
  const limit = Number(form.dataset.maxBytes);
  if (body.size > limit) {
    const sizes = `${plural(body.size, "byte")}, past this server's limit of ${formatCount(limit)}`;
    throw new Refusal(`The request would be ${sizes}. Send less, or raise --max-bytes.`);
  }
  const headers = { "Content-Type": "application/x-www-form-urlencoded" };
  const response = await fetch(form.action, { method: "POST", headers, body, signal });
  const answer = await response.text();
  const page = new DOMParser().parseFromString(answer, "text/html");
  if (response.ok && page.getElementById("result")) {
    return page;
  }
  const reason = page.getElementById("failure")?.textContent || detailIn(answer);
  throw new Refusal(reason || `The server answered with status ${response.status}, and no mentions.`);
}

/** A request that is refused before it reaches the page's route is answered in JSON. */
function detailIn(answer) {
  try {
    return JSON.parse(answer).detail;
  } catch {
    return null;
  }
}

function takeFrom(page, id) {
  byId(id).replaceChildren(...page.getElementById(id).childNodes);
}

function showFailure(error) {
  byId("failure").textContent = error instanceof Refusal ? error.message : UNREACHABLE;
}

function showProgress(isBusy) {
  form.querySelector("progress").hidden = !isBusy;
  byId("cancel").hidden = !isBusy;
  byId("waited").hidden = !isBusy;
  byId("waited").textContent = "";
  byId("result").setAttribute("aria-busy", isBusy);
}

/** A new request takes the place of any that is in flight. */
async function findMentions() {
  inFlight?.abort();
  const request = new AbortController();
  inFlight = request;
  const began = Date.now();
  const clock = setInterval(() => (byId("waited").textContent = `${Math.round((Date.now() - began) / 1000)} s`), 1000);
  showProgress(true);
  byId("failure").textContent = "";
  byId("status").textContent = "Finding mentions…";
  try {
    const page = await ask(textBox.value, request.signal);
    for (const id of ["about", "result", "status"]) {
      takeFrom(page, id);
    }
    revealControls(byId("result"));
  } catch (error) {
    if (!request.signal.aborted) {
      byId("status").textContent = "";
      showFailure(error);
    }
  } finally {
    clearInterval(clock);
    if (inFlight === request) {
      showProgress(false);
    }
  }
}

function cancel() {
  inFlight.abort();
  byId("status").textContent = "Cancelled.";
  byId("send").focus();
}

/** An empty text is enough to check a token, and to learn the model's types. */
async function checkToken() {
  const token = tokenBox.value;
  byId("failure").textContent = "";
  try {
    takeFrom(await ask(""), "about");
  } catch (error) {
    if (token && token === tokenBox.value) {
      showFailure(error);
    }
  }
}

/** The tab keeps the text, and never the token, through a reload. Storage may be forbidden or full. */
function keepDraft() {
  try {
    sessionStorage.removeItem(DRAFT_KEY);
    sessionStorage.setItem(DRAFT_KEY, textBox.value);
  } catch {}
}

function restoreDraft() {
  try {
    textBox.value ||= sessionStorage.getItem(DRAFT_KEY) ?? "";
  } catch {}
}

/** A page that is not served over HTTPS or from this machine has no clipboard, so there the JSON is selected. */
async function copyJson(json) {
  try {
    await navigator.clipboard.writeText(json.textContent);
    byId("copy").textContent = "Copied";
  } catch {
    byId("json").open = true;
    getSelection().selectAllChildren(json);
  }
}

function downloadJson(json) {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([json.textContent], { type: "application/json" }));
  link.download = "mentions.json";
  link.click();
  URL.revokeObjectURL(link.href);
}

form.addEventListener("submit", (event) => {
  event.preventDefault();
  findMentions();
});
textBox.addEventListener("keydown", (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) {
    form.requestSubmit();
  }
});
textBox.addEventListener("input", keepDraft);
tokenBox?.addEventListener("change", checkToken);
byId("cancel").addEventListener("click", cancel);
byId("result").addEventListener("click", ({ target }) => {
  if (target.id === "copy") {
    copyJson(byId("json").querySelector("pre"));
  } else if (target.id === "download") {
    downloadJson(byId("json").querySelector("pre"));
  }
});
restoreDraft();
revealControls(byId("result"));
