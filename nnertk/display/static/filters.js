// Which mentions are chosen, and the buttons and the summary that say so.

/**
 * A choice is a `kind` and a `type`, each of which is the key of a button. A report can choose by other means: `only`
 * is then {description, accepts, total}. Mentions with a score under `leastScore` are not counted.
 */
class Filters {
  only = null;
  type = "";
  leastScore = 0;

  constructor(node, mentions, onChange) {
    this.mentions = mentions;
    this.onChange = onChange;
    this.summary = node.querySelector(".summary");
    this.kindButtons = this.enable(node, "kind");
    this.typeButtons = this.enable(node, "type");
    this.kinds = new Map();
    for (const [name, { dataset }] of this.kindButtons) {
      this.kinds.set(name, { verdicts: dataset.verdicts.split(","), keepsAllText: "keepsAllText" in dataset });
    }
    [this.kind] = this.kinds.keys();
    // The mentions that the page had no room for, in groups.
    this.leftOut = Array.from(node.querySelectorAll(".left-out"), (group) => ({
      ...readOutcome(group),
      number: Number(group.value),
      score: null,
    }));
    const slider = node.querySelector(".slider");
    if (slider) {
      onSlide(slider, (leastScore) => this.choose({ leastScore }));
    }
  }

  /** The buttons of "kind" or of "type", by their keys. A second press of a type's button chooses all types. */
  enable(node, facet) {
    const buttons = new Map();
    for (const button of node.querySelectorAll(`button[data-${facet}]`)) {
      const key = button.dataset[facet];
      buttons.set(key, button);
      button.disabled = false;
      button.addEventListener("click", () => {
        const isReleased = facet === "type" && key === this.type;
        this.choose({ [facet]: isReleased ? "" : key });
      });
    }
    return buttons;
  }

  choose(choice) {
    Object.assign(this, { only: null }, choice);
    this.onChange();
  }

  /** With nothing to compare, a filter hides the other mentions. In a comparison they stay, as context. */
  get hidesOthers() {
    return this.kinds.size === 1;
  }

  get keepsAllText() {
    return !this.only && !this.type && !this.leastScore && this.kinds.get(this.kind).keepsAllText;
  }

  /** Whether the choice says more than the labels do, so that its mentions' words are worth a tint. */
  get isNarrow() {
    return Boolean(this.only || this.type) || this.kinds.get(this.kind).verdicts.length === 1;
  }

  accepts(mention) {
    if (this.only) {
      return this.only.accepts(mention);
    }
    const hasType = this.type ? mention.types.includes(this.type) : mention.types.length > 0;
    return hasType && this.isSureEnough(mention) && this.kinds.get(this.kind).verdicts.includes(mention.verdict);
  }

  isSureEnough({ score }) {
    return !this.leastScore || score === null || score >= this.leastScore;
  }

  /** `drawn` is how many chosen mentions the page has, and `passages` how many passages it shows. */
  describe(drawn, passages) {
    const count = this.counter();
    for (const [kind, button] of this.kindButtons) {
      updateButton(button, !this.only && kind === this.kind, count(kind, this.type));
    }
    for (const [type, button] of this.typeButtons) {
      updateButton(button, !this.only && type === this.type, count(this.kind, type));
    }

    const leftOut = this.leftOut.filter((group) => this.accepts(group));
    const total = this.only?.total ?? leftOut.reduce((sum, group) => sum + group.number, drawn);
    let summary = `${this.description()}: ${total ? formatCount(total) : "none"}`;
    if (drawn < total) {
      summary += `. This page has ${formatCount(drawn)} of them`;
    }
    if (drawn && this.summary.dataset.unit) {
      summary += `, in ${plural(passages, this.summary.dataset.unit)}`;
    }
    this.summary.textContent = `${summary}.`;
  }

  description() {
    if (this.only) {
      return this.only.description;
    }
    const parts = [this.kind[0].toUpperCase() + this.kind.slice(1)];
    if (this.type) {
      parts.push(`of the type ${this.typeButtons.get(this.type).querySelector("bdi").textContent}`);
    }
    if (this.leastScore) {
      parts.push(`that score ${this.leastScore.toFixed(2)} or more`);
    }
    return parts.join(" ");
  }

  /** A function from a kind and a type to their number of mentions, drawn or not. */
  counter() {
    const counts = new Map();
    for (const mention of [...this.mentions, ...this.leftOut]) {
      if (mention.types.length && this.isSureEnough(mention)) {
        for (const type of ["", ...mention.types]) {
          const key = `${mention.verdict}/${type}`;
          counts.set(key, (counts.get(key) ?? 0) + (mention.number ?? 1));
        }
      }
    }
    return (kind, type) => {
      const byVerdict = this.kinds.get(kind).verdicts.map((verdict) => counts.get(`${verdict}/${type}`) ?? 0);
      return byVerdict.reduce((sum, number) => sum + number, 0);
    };
  }
}

function updateButton(button, isPressed, count) {
  button.setAttribute("aria-pressed", isPressed);
  button.querySelector(".count").textContent = formatCount(count);
}
