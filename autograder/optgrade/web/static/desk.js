// The server makes every page. This script sends links and forms one after another and puts the answers in place,
// so that keys typed quickly are taken in order, and nothing that was typed is lost to a refusal or a restart.
//   data-key        the keys that press, follow or focus an element
//   data-on-change  a form that is sent when a field changes; with data-in-place, the page stays as it is
//   data-live       an element that is brought up to date after such a form, and while there is a data-poll
const $ = (selector, within = document) => within.querySelector(selector);
const $$ = (selector, within = document) => [...within.querySelectorAll(selector)];
const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
const TYPING_PAUSE = 1500, POLL_PAUSE = 400, RETRY_PAUSE = 700;
const UNSENT = "That could not be sent. Is the desk running? If it is a folder, drop a zip of it.";
let queue = Promise.resolve(), waiting = 0, typingTimer, pollTimer;
let shown = location.pathname + location.search;

function inTurn(action) {
  document.documentElement.classList.toggle("busy", ++waiting > 0);
  queue = queue.then(action).catch(reportError);
  queue.then(() => document.documentElement.classList.toggle("busy", --waiting > 0));
}

function element(tag, className, textContent) {
  return Object.assign(document.createElement(tag), { className, textContent });
}

// Keeps trying while the desk is away. The server takes a request that comes twice as one.
async function ask(url, options) {
  for (;;) {
    try {
      const response = await fetch(url, options);
      const text = await response.text();
      $("#toast .lasting")?.remove();
      return { response, text };
    } catch {
      if (options?.body.has("files")) return { response: Response.error(), text: UNSENT };
      const state = options?.body ? "Not saved yet" : "Waiting";
      $("#toast")?.replaceChildren(element("p", "lasting", `${state}: the desk does not answer. Trying again…`));
      await sleep(RETRY_PAUSE);
    }
  }
}

function showPage({ response, text }, hash = "") {
  const page = new DOMParser().parseFromString(text, "text/html");
  const [here, there] = [new URL(location), new URL(response.url)];
  const [focused, scrolled] = [document.activeElement.id, scrollY];
  if (there.pathname + there.search !== here.pathname + here.search) history.pushState(null, "", there + hash);
  shown = there.pathname + there.search;
  document.title = page.title;
  document.body.replaceWith(page.body);
  const stays = there.pathname === here.pathname && there.searchParams.get("page") === here.searchParams.get("page");
  const target = (stays && focused && document.getElementById(focused)) || $("main [autofocus]") || $("main");
  target?.focus({ preventScroll: true });
  scrollTo(0, stays ? scrolled : 0);
  if (hash) document.getElementById(hash.slice(1))?.scrollIntoView();
  poll();
}

async function go(url) {
  await saveTyping();
  if (!$("#refusal[open]")) showPage(await ask(url), new URL(url, location).hash);
}

// A live element with a value is replaced only when that value changes, as it has fields of its own.
async function refresh() {
  const page = new DOMParser().parseFromString((await ask(location.href)).text, "text/html");
  const focused = document.activeElement.id;
  for (const old of $$("[data-live]")) {
    const fresh = page.getElementById(old.id);
    if (fresh && (old.dataset.live ? old.dataset.live !== fresh.dataset.live : !old.isEqualNode(fresh))) old.replaceWith(fresh);
  }
  if (document.activeElement === document.body) document.getElementById(focused)?.focus();
  poll();
}

function poll() {
  clearTimeout(pollTimer);
  if ($("[data-poll]")) pollTimer = setTimeout(() => inTurn(refresh), POLL_PAUSE);
}

async function send(form) {
  const fields = new FormData(form);
  if (form.method === "get") return go(`?${new URLSearchParams(fields)}`);
  if ("inPlace" in form.dataset) typingTimer = clearTimeout(typingTimer);
  else await saveTyping();
  $(".error", form)?.remove();
  const answer = await ask(form.action, { method: "POST", body: fields });
  if (!answer.response.ok) return refused(form, answer);
  if (answer.response.status !== 204) return showPage(answer);
  form.elements.seen.value = answer.response.headers.get("Seen");
  await refresh();
  form.classList.toggle("unsaved", Boolean(typingTimer));
}

// A mark that was not saved must not be passed over with the next key, so it is asked about in a dialog.
function refused(form, { response, text }) {
  const seen = response.headers.get("Seen"), dialog = $("#refusal");
  if (!seen && !("inPlace" in form.dataset)) return form.append(Object.assign(element("p", "error", text), { role: "alert" }));
  $("#refusal-text").textContent = text;
  $("[value=replace]", dialog).hidden = !seen;
  dialog.returnValue = "";
  dialog.onclose = () => {
    if (dialog.returnValue !== "replace") return inTurn(() => go(location.href));
    form.elements.seen.value = seen;
    inTurn(() => send(form));
  };
  dialog.showModal();
}

async function saveTyping() {
  if (typingTimer) await send($("[data-in-place]"));
}

function changed(field) {
  const form = field.form;
  if (field.name === "item") form.elements.score.value = "";
  if (field.type !== "file" && !("onChange" in form.dataset)) return;
  form.classList.add("unsaved");
  return !$("#refusal[open]") && send(form);
}

// Does what a click on it, or its key, stands for.
function press(control) {
  if (control.href) return go(control.href);
  if (control.dataset.opens) return document.getElementById(control.dataset.opens).showModal();
  if (control.type === "submit") return send(control.form);
  if (control.type === "checkbox") {
    control.checked = !control.checked;
    return changed(control);
  }
  const isScore = "score" in control.dataset; // or else it is a comment from the bank
  const field = isScore ? control.form.elements.score : $("textarea", control.form);
  field.value = isScore ? control.dataset.score : control.value;
  if (isScore) $$("[name=item]", control.form).forEach((item) => (item.checked = false));
  else field.focus();
  return changed(field);
}

function chooseLine(number) {
  $(".chosen")?.classList.remove("chosen");
  $(`#line-${number}`)?.classList.add("chosen");
  $(`#line-${number}`)?.scrollIntoView({ block: "nearest" });
  $("#line").value = number;
  const text = $("#comment-text");
  if (text.value === text.defaultValue) text.value = text.defaultValue = $(`[data-comment="${number}"] .lines`)?.textContent ?? "";
}

addEventListener("click", (event) => {
  if (event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
  const control = event.target.closest("a[href]:not([download], [target], [href^='#']), button[type=button]");
  if (control) {
    event.preventDefault();
    inTurn(() => press(control));
  }
  const line = event.target.closest(".commentable [data-line], [data-comment]");
  if (line && getSelection().isCollapsed) {
    chooseLine(line.dataset.line ?? line.dataset.comment);
    $("#comment-text").focus();
  }
});

addEventListener("submit", (event) => {
  if ((event.submitter?.formMethod || event.target.method) === "dialog") return;
  event.preventDefault();
  inTurn(() => event.target.isConnected && send(event.target));
});

addEventListener("change", (event) => event.target.form && inTurn(() => changed(event.target)));

addEventListener("input", ({ target }) => {
  if (target.id === "line") chooseLine(target.valueAsNumber || "");
  if (!target.matches("textarea")) return;
  const typed = target.value.toLowerCase();
  $$(".bank button", target.form).forEach((each) => (each.hidden = !each.value.toLowerCase().includes(typed)));
  if (!("inPlace" in target.form.dataset)) return;
  target.form.classList.add("unsaved");
  clearTimeout(typingTimer);
  typingTimer = setTimeout(() => inTurn(saveTyping), TYPING_PAUSE);
});

addEventListener("keydown", (event) => {
  const typing = event.target.matches("textarea, select, input:not([type=checkbox], [type=file])");
  if ($("dialog[open]") || event.isComposing) return;
  if (typing && event.key === "Escape") return $("main").focus({ preventScroll: true });
  if (typing && event.key === "Enter" && event.target.form?.id === "verdict" && event.target.name === "score") {
    event.preventDefault();
    return $("main").focus({ preventScroll: true });
  }
  if (typing && event.key === "Enter" && (event.ctrlKey || event.metaKey)) return event.target.form.requestSubmit();
  if (typing || event.ctrlKey || event.metaKey || event.altKey) return;
  const key = event.key.length === 1 ? event.key.toLowerCase() : event.key;
  const find = () => $$("[data-key]").find((each) => each.dataset.key.split(" ").includes(key));
  if (!find() && !(waiting && /^\w$/.test(key))) return;
  event.preventDefault();
  if (find()?.matches("textarea, input:not([type=checkbox])")) return find().focus();
  inTurn(() => !$("dialog[open]") && find() && press(find())); // by its turn, the page may be the next one
});

addEventListener("dragover", (event) => {
  event.preventDefault();
  document.body.classList.add("dragging");
});
addEventListener("dragleave", () => document.body.classList.remove("dragging"));
addEventListener("drop", (event) => {
  document.body.classList.remove("dragging");
  if (!event.dataTransfer.files.length) return;
  event.preventDefault(); // or the browser would open a student's file
  const input = $("#files");
  if (!input) return $("#toast").replaceChildren(element("p", "", "Drop it on an assignment's Grade page."));
  input.files = event.dataTransfer.files;
  inTurn(() => send(input.form));
});

addEventListener("popstate", () => location.pathname + location.search !== shown && inTurn(() => go(location.href)));
addEventListener("beforeunload", (event) => $(".unsaved[data-in-place]") && event.preventDefault());
poll();
