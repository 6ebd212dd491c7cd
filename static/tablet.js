// In tablet mode, a screen that nobody is using goes back to the start. The server then closes the last result.
const QUIET_SECONDS = 120;
const WARNING_SECONDS = 30;
const warning = document.getElementById("idle");
let lastUsed = Date.now();

for (const use of ["pointerdown", "keydown", "input", "wheel", "click"]) {
  addEventListener(use, () => (lastUsed = Date.now()), true);
}

// By the clock and not by a timer, so that it also holds for a tablet that has been asleep.
const watch = setInterval(() => {
  const quiet = (Date.now() - lastUsed) / 1000;
  const values = document.getElementById("phone-form")?.elements;
  if (values?.step.value === "unwell" && !values.seen.value && !values.lang && !values.pass) return; // nothing to clear
  if (quiet >= QUIET_SECONDS + WARNING_SECONDS) {
    clearInterval(watch);
    sessionStorage.clear();
    document.body.replaceChildren(); // even with no signal
    location.assign(warning.dataset.start);
  } else if (quiet >= QUIET_SECONDS && !warning.open) {
    warning.showModal();
  }
}, 1000);
