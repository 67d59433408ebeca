// Finding a word, and opening what was found.

import { request } from "./api.js";
import { byId, element, inContext, isolated, plural } from "./dom.js";

// `sequence` is what a sentence is called, or null where only words are corrected.
export async function search(query, sequence, send) {
  if (!query.trim()) return byId("found").replaceChildren();
  const { word, total, hits } = await request("search", { query });
  const open = (path, body) => {
    send(path, body);
    document.activeElement.blur();
    scrollTo(0, 0);
  };
  if (word && !sequence) {
    byId("found").replaceChildren();
    return open("open-word", { word });
  }
  const rows = (sequence ? hits : []).map(({ place: [number, position], context, label }) => {
    const button = inContext("button", context);
    button.querySelector("mark").after(element("span", { className: "name" }, isolated(label)));
    button.onclick = () => open("open-sentence", { number, position });
    return element("li", {}, button);
  });
  const shown = total > rows.length ? ` These are the first ${rows.length}.` : "";
  const count = sequence ? `Found in ${plural(total, sequence)}.${shown}` : "No such word.";
  const whole = element("button", { id: "everywhere", onclick: () => open("open-word", { word }) });
  whole.append("Label ", isolated(word ?? ""), " everywhere");
  byId("found").replaceChildren(element("p", { className: "soft" }, count), element("ul", {}, ...rows), word ? whole : "");
  byId("found").querySelector("button")?.focus();
}
