// Every page works without this file.

// A page kept in memory for the Back button could show the last person to the next one.
addEventListener("pageshow", (event) => event.persisted && location.reload());

htmx.onLoad((page) => {
  for (const button of page.querySelectorAll("[data-print]")) {
    button.hidden = false;
    button.onclick = () => print();
  }
});
