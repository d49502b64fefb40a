import { ask } from "./api.js";
import * as field from "./field.js";
import * as listen from "./listen.js";
import * as api from "./reference.js";
import * as runs from "./runs.js";
import * as vehicle from "./vehicle.js";
import { byId } from "./view.js";

const TABS = { field, runs, listen, vehicle, api };

function open() {
  const asked = location.hash.slice(1),
    usual = location.pathname.endsWith("/docs") ? "api" : "field";
  const name = Object.hasOwn(TABS, asked) ? asked : usual;
  for (const each in TABS) {
    byId(`${each}-view`).hidden = each !== name;
    document.querySelector(`nav [href="#${each}"]`).ariaCurrent = each === name ? "page" : null;
  }
  TABS[name].start();
}

addEventListener("hashchange", open);
open();
byId("version").textContent = `version ${(await ask("healthz")).version}`;
