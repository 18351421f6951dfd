// Render the state, and accept files that are dropped anywhere on the page.

import { getJob } from "./jobs/index.js";
import { chooseFiles } from "./model/actions.js";
import { getState, subscribe } from "./model/store.js";
import { html, render } from "./vendor/preact.js";
import { App } from "./views/app.js";

subscribe((state) => render(html`<${App} state=${state} />`, document.body));

addEventListener("dragover", (event) => event.preventDefault());
addEventListener("drop", (event) => {
  const files = [...(event.dataTransfer?.files ?? [])];
  const isOnFileField = event.target instanceof HTMLInputElement && event.target.matches(".file-button *");
  if (!files.length || isOnFileField) return;
  event.preventDefault();
  chooseFiles(getJob(getState().activeJobName), files);
});
