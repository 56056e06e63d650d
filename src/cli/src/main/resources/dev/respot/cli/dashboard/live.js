// The server draws every page. This fetches the page again, and changes only what differs, so that
// the focus, the scroll position and half-typed text stay.
const REFRESH_MILLIS = 5000;
const main = document.querySelector("main");
const byId = (id) => document.getElementById(id);

function patch(old, fresh) {
  if (old.nodeName !== fresh.nodeName) {
    old.replaceWith(fresh);
  } else if (old.nodeType !== Node.ELEMENT_NODE) {
    if (old.nodeValue !== fresh.nodeValue) old.nodeValue = fresh.nodeValue;
  } else if (!old.isEqualNode(fresh)) {
    for (const name of old.getAttributeNames()) {
      if (!fresh.hasAttribute(name)) old.removeAttribute(name);
    }
    for (const { name, value } of fresh.attributes) old.setAttribute(name, value);
    const olds = [...old.childNodes];
    const news = [...fresh.childNodes];
    news.forEach((node, at) => (at < olds.length ? patch(olds[at], node) : old.append(node)));
    olds.slice(news.length).forEach((node) => node.remove());
  }
}

function keepingPlace(change) {
  const log = byId("log");
  const follows = log && log.scrollHeight - log.scrollTop - log.clientHeight < 30;
  const focused = document.activeElement.id;
  change();
  if (follows) log.scrollTop = log.scrollHeight;
  if (focused && document.activeElement.id !== focused) {
    // A key press that was meant for one button must not reach another.
    document.activeElement.blur();
    byId(focused)?.focus({ preventScroll: true });
  }
}

let timer;
let turn = 0;
async function refresh() {
  clearTimeout(timer);
  if (document.hidden) return;
  const own = ++turn;
  let problem = "";
  try {
    const answer = await fetch(location.href);
    const page = new DOMParser().parseFromString(await answer.text(), "text/html");
    if (own !== turn) return;
    if (answer.ok) keepingPlace(() => patch(main, page.querySelector("main")));
    else problem = page.getElementById("problem")?.textContent ?? page.body.textContent;
  } catch {
    problem = "respot dashboard has stopped";
  }
  const words = problem ? `not live: ${problem}` : "live";
  if (byId("link").textContent !== words) byId("link").textContent = words;
  byId("link").className = problem ? "bad" : "";
  if (own === turn) timer = setTimeout(refresh, REFRESH_MILLIS);
}

main.addEventListener("click", async ({ target }) => {
  const path = target.dataset?.post;
  if (!path || (target.id === "cancel" && !confirm("End it for good? Its checkpoints stay."))) return;
  const said = byId("answer");
  said.className = "";
  said.textContent = "Sending…";
  const answer = await fetch(path, { method: "POST" }).catch(() => null);
  said.className = answer?.ok ? "" : "bad";
  said.textContent = answer ? await answer.text() : "respot dashboard has stopped.";
  refresh();
});

document.addEventListener("keydown", (event) => {
  if (event.key === "/" && byId("filter") && !event.target.matches("input")) {
    event.preventDefault();
    byId("filter").focus();
  }
});
document.addEventListener("visibilitychange", refresh);
byId("log")?.scrollTo(0, byId("log").scrollHeight);
timer = setTimeout(refresh, REFRESH_MILLIS);
