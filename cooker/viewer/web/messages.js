// The lines over the picture: that a cook is running, that the picture is old or refused, and what went wrong.

import { element, showText } from "./elements.js";

const LONGEST_FIX = 100; // letters; a longer one is left to the panel
const REFUSALS = {
  "over budget": "over budget. This is what it would draw.",
  "layers dropped": "too many layers where marked. Some are left out here.",
};
/** By where they come from. The first that there is shows. */
const problems = { page: null, status: null, loading: null };

export function showProblem(source, text) {
  problems[source] = text;
  element("problem").className = "";
  showText("problem", Object.values(problems).find(Boolean));
}

function why([{ message, fix }, ...others]) {
  const more = others.length && `The panel lists ${others.length} more.`;
  return [message, fix.length <= LONGEST_FIX && fix, more].filter(Boolean).join(" ");
}

/** `status` is status.json. */
export function showStatus({ doing, progress, standing, findings, revision, problem, platform }) {
  const errors = findings.filter(({ severity, applies }) => severity === "error" && applies);
  const what =
    revision === null ? "There is nothing to show yet" : standing === "old" && "This picture is old";
  showProblem(
    "status",
    what && errors.length ? `${what}, since the last cook failed. ${why(errors)}` : problem,
  );
  showText("refused", REFUSALS[standing] && `Refused on ${platform}: ${REFUSALS[standing]}`);
  showText("cooking", doing && (doing === "Cooking" ? "Cooking…" : `Cooking: ${doing.toLowerCase()}…`));
  element("cooking").style.setProperty("--done", `${100 * progress}%`);
}

/** Sentences on what the page did otherwise than its address says. They stay until they are clicked. */
export function showIgnored(sentences) {
  showText("ignored", sentences.join(" "));
  element("ignored").onclick = () => showIgnored([]);
}
