// The cook's findings in the panel. Choosing one shows its fix, and flies to its place.

import { element, made, showText } from "./elements.js";
import { placeText } from "./places.js";
import { keepForReload, keptForReload } from "./settings.js";

export class Findings {
  #findings = [];
  #viewer;
  /** The {message, number} of the chosen finding and of its place. */
  #chosen = keptForReload("finding");

  /** There is no viewer until a cook has left a package. */
  attach(viewer) {
    this.#viewer = viewer;
    this.#mark();
  }

  /** Takes those of status.json. */
  update(findings) {
    if (JSON.stringify(findings) === JSON.stringify(this.#findings)) return;
    this.#findings = findings;
    element("findings").replaceChildren(...findings.map((finding) => this.#entry(finding)));
    element("findings-section").hidden = !findings.length;
    const worst = findings[0]?.severity ?? "note";
    const tally = findings.filter(({ severity }) => severity === worst).length;
    showText("tally", worst !== "note" && `${tally} ${worst}${tally > 1 ? "s" : ""}`);
    element("tally").className = worst;
    this.#mark();
  }

  #entry(finding) {
    const { severity, code, message, fix, places } = finding;
    const button = (className, number, ...children) =>
      made(
        "button",
        { type: "button", className, onclick: () => this.#choose(finding, number) },
        ...children,
      );
    const heading = made(
      "b",
      {},
      `${severity} · ${code}`,
      made("i", {}, places.length ? "Show ›" : fix && "Fix ›"),
    );
    return made(
      "li",
      { className: severity },
      button("finding", 0, heading, made("span", {}, message)),
      made(
        "div",
        { className: "more" },
        made("p", {}, fix),
        ...places.map((place, n) => button("place", n, `${place.component}: ${placeText(place)}`)),
      ),
    );
  }

  #choose(finding, number) {
    const { message, places, applies, platform } = finding;
    const viewer = this.#viewer;
    this.#chosen = { message, number };
    keepForReload({ finding: this.#chosen });
    this.#mark();
    element("findings").querySelector(".chosen").scrollIntoView({ block: "nearest" });
    if (!viewer || !places.length) return;
    if (applies || !viewer.platforms.includes(platform)) return viewer.goTo(places[number].metres);
    keepForReload({ destination: places[number].metres });
    viewer.set({ platform });
  }

  /** Faults are marked always, and a note while it is chosen. */
  #mark() {
    const marks = this.#findings.flatMap((finding, row) => {
      const { severity, code, message, places, applies } = finding;
      const isChosen = message === this.#chosen?.message;
      element("findings").children[row].classList.toggle("chosen", isChosen);
      if (!isChosen && (!applies || severity === "note")) return [];
      return places.map((place, number) => ({
        ...place,
        severity,
        title: message,
        fenced: code === "layer-overflow",
        chosen: isChosen && number === this.#chosen.number,
        choose: () => {
          element("panel").open = true;
          this.#choose(finding, number);
        },
      }));
    });
    this.#viewer?.setMarks(marks);
  }
}
