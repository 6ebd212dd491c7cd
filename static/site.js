// Every page works without this file.

// A page kept in memory for the Back button could show the last person to the next one.
addEventListener("pageshow", (event) => event.persisted && location.reload());

htmx.onLoad((page) => {
  for (const button of page.querySelectorAll("[data-print]")) {
    button.hidden = false;
    button.onclick = () => print();
  }
  for (const input of page.querySelectorAll("[data-most-bytes]")) {
    input.onchange = () => input.setCustomValidity(input.files[0]?.size > input.dataset.mostBytes ? input.dataset.tooLarge : "");
  }
  for (const select of page.querySelectorAll("[data-guess-time-zone]")) {
    const { timeZone } = Intl.DateTimeFormat().resolvedOptions();
    if (!select.value && [...select.options].some(({ value }) => value === timeZone)) select.value = timeZone;
  }
  for (const button of page.querySelectorAll("[data-copy]")) {
    button.hidden = !navigator.clipboard;
    button.onclick = () => navigator.clipboard.writeText(button.dataset.copy).then(() => (button.textContent = "Copied"));
  }
});

addEventListener("click", ({ target }) => target.closest(".menu") || document.querySelector(".menu")?.removeAttribute("open"));

// A page that updates itself is sent to the sign-in page once its session ends. Go there, and leave no patient on show.
addEventListener("htmx:beforeSwap", (event) => {
  const { xhr, requestConfig } = event.detail;
  if (requestConfig.verb === "get" && new URL(xhr.responseURL).pathname !== new URL(requestConfig.path, location).pathname) {
    event.preventDefault();
    location.reload();
  }
});

// Staff rely on an open page to flag what is urgent, so it must say when it has stopped updating.
addEventListener("htmx:afterRequest", (event) => {
  const notice = document.getElementById("stale");
  if (notice) notice.hidden = Boolean(event.detail.successful);
});

// A page's own updates do not keep a session alive. Typing or scrolling does, and the next update says so.
let touchedAt = Date.now();
let touched = false;
for (const use of ["pointerdown", "keydown", "input", "wheel"]) {
  addEventListener(use, () => ([touchedAt, touched] = [Date.now(), true]), { capture: true, passive: true });
}
addEventListener("htmx:configRequest", (event) => {
  if (touched) event.detail.headers["In-Use"] = "true";
  touched = false;
});

// With no server to end its session, an idle page takes the patients off the screen itself, until the server is back.
let emptied = false;
addEventListener("htmx:afterRequest", (event) => {
  const region = document.querySelector("[data-idle-minutes]");
  if (event.detail.successful) {
    if (emptied) location.reload();
  } else if (region && Date.now() - touchedAt > region.dataset.idleMinutes * 60_000) {
    document.getElementById("main").replaceChildren(region);
    document.title = "Not updating";
    emptied = true;
  }
});
