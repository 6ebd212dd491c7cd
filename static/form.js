// The phone form works without this file. With it, the phone's own Back gesture and a reload keep the
// answers, and a dropped signal gives a message and not an error page.
// The draft lives in this tab only, and is erased when the form is sent or opened afresh.
const form = () => document.getElementById("phone-form");
const step = () => form().elements.step.value;
const answers = () => Object.fromEntries(new FormData(form()));
const keepDraft = () => form() && sessionStorage.setItem("draft", JSON.stringify({ ...answers(), path: location.pathname }));
let restoring = false;

function show(wanted, values) {
  restoring = true;
  htmx.ajax("POST", form().action, {
    values: { ...values, go: wanted }, target: "#main", select: "#main", swap: "outerHTML show:window:top",
  });
}

document.addEventListener("input", keepDraft);
document.addEventListener("click", ({ target }) => target.matches(".again a") && sessionStorage.removeItem("draft"));
addEventListener("popstate", (event) => event.state?.step && form() && show(event.state.step, answers()));

document.addEventListener("htmx:afterSettle", () => {
  if (!form()) return;
  for (const name of ["lang", "dir"]) document.documentElement.setAttribute(name, form().getAttribute(name));
  history[restoring || history.state?.step === step() ? "replaceState" : "pushState"]({ step: step() }, "");
  restoring = false;
  keepDraft();
  document.querySelector(".errors:not([hidden]), h1").focus({ preventScroll: !document.querySelector(".errors:not([hidden])") });
});

document.addEventListener("htmx:beforeOnLoad", (event) => {
  if (event.detail.xhr.getResponseHeader("HX-Redirect")) {
    sessionStorage.removeItem("draft");
    document.getElementById("main").replaceChildren();
  }
});

// A refusal that brings the form back says why, and holds any urgent advice.
document.addEventListener("htmx:beforeSwap", ({ detail }) => {
  if (detail.isError && detail.xhr.responseText.includes('id="phone-form"')) Object.assign(detail, { shouldSwap: true, isError: false });
});

for (const failure of ["htmx:sendError", "htmx:responseError", "htmx:timeout"]) {
  document.addEventListener(failure, () => {
    restoring = false;
    const message = document.getElementById("not-sent");
    message.hidden = false;
    message.scrollIntoView({ block: "center" });
  });
}

// Whoever weighs themselves in pounds remembers their highest weight in pounds.
document.addEventListener("change", ({ target }) => {
  const { highest_weight: highest, highest_weight_unit: unit } = target.form.elements;
  if (target.name === "weight_unit" && highest?.value === "") unit.value = target.value;
});

const draft = JSON.parse(sessionStorage.getItem("draft"));
const [arrival] = performance.getEntriesByType("navigation");
if (arrival?.type !== "navigate" && history.state?.step && draft) {
  show(history.state.step, draft);
} else if (draft?.pass && draft.path === location.pathname) {
  show(draft.step, draft); // Reloading a personal link asks for the date of birth again, and it has just been given.
} else {
  sessionStorage.removeItem("draft");
  history.replaceState({ step: step() }, "");
}
