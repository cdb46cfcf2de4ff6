// <nnertk-viewer>: passages that are filtered, drawn as they come near the screen, and explored by touch or keys.

const NEAR = "1200px 0px";
const MENTIONS_DRAWN_AT_ONCE = 100;
const KEY_STEPS = { ArrowRight: 1, ArrowDown: 1, ArrowLeft: -1, ArrowUp: -1 };

class Viewer extends HTMLElement {
  passages = null;
  shownPassages = [];
  nearPassages = new Set();

  connectedCallback() {
    if (document.readyState === "loading") {
      // Its contents may still be on their way.
      document.addEventListener("DOMContentLoaded", () => this.connectedCallback(), { once: true });
      return;
    }
    if (!this.passages) {
      this.start();
    }
    this.connection = new AbortController();
    this.observe(this.connection.signal);
    this.followNotebookTheme();
  }

  disconnectedCallback() {
    this.connection?.abort();
  }

  start() {
    this.passages = Array.from(this.querySelectorAll(".passage"), (node) => new Passage(node));
    this.records = Map.groupBy(this.passages, (passage) => passage.node.parentElement);
    this.mentions = this.passages.flatMap((passage) => passage.mentions);
    this.card = new Card(this);
    this.filters = new Filters(this.querySelector(".filters"), this.mentions, () => this.applyFilters());
    this.classList.add("is-started");
    revealControls(this);
    this.listen();
    this.applyFilters();
  }

  /** Draws what comes near the screen, and draws it again when the lines wrap in another way. */
  observe(signal) {
    const byNode = new Map(this.passages.map((passage) => [passage.node, passage]));
    const onApproach = (entries) => {
      for (const { target, isIntersecting } of entries) {
        if (isIntersecting) {
          this.nearPassages.add(byNode.get(target));
        } else {
          this.nearPassages.delete(byNode.get(target));
        }
      }
      this.drawNear();
    };
    const approaches = new IntersectionObserver(onApproach, { rootMargin: NEAR, scrollMargin: NEAR });
    this.passages.forEach((passage) => approaches.observe(passage.node));

    let width = this.getBoundingClientRect().width;
    const resizes = new ResizeObserver(() => {
      if (width !== this.getBoundingClientRect().width) {
        width = this.getBoundingClientRect().width;
        requestAnimationFrame(() => this.redraw());
      }
    });
    resizes.observe(this);

    window.addEventListener("scroll", () => this.card.follow(), { capture: true, passive: true, signal });
    document.addEventListener("click", (event) => this.onClick(event), { signal });
    document.addEventListener("keydown", (event) => event.key === "Escape" && this.card.close(), { signal });
    signal.addEventListener("abort", () => {
      approaches.disconnect();
      resizes.disconnect();
    });
  }

  /** A notebook's theme is its own, and not the system's. Light text means a dark one. */
  followNotebookTheme() {
    const host = this.closest(".in-notebook");
    if (host?.parentElement) {
      const [red, green, blue] = getComputedStyle(host.parentElement).color.match(/[\d.]+/g).map(Number);
      host.style.colorScheme = (red + green + blue) / 3 > 128 ? "dark" : "light";
    }
  }

  applyFilters() {
    const { filters } = this;
    const keepsAllText = filters.keepsAllText || "keepsAllText" in this.dataset;
    const tints = filters.isNarrow && !filters.hidesOthers;
    let chosenCount = 0;
    for (const passage of this.passages) {
      const chosen = new Set(passage.mentions.filter((mention) => filters.accepts(mention)));
      chosenCount += chosen.size;
      for (const mention of passage.mentions) {
        mention.isHidden = filters.hidesOthers && !chosen.has(mention);
        mention.isChosen = tints && chosen.has(mention);
        mention.item.hidden = mention.isHidden;
      }
      passage.node.hidden = !keepsAllText && !chosen.size;
    }
    for (const [record, passages] of this.records) {
      record.hidden = passages.every((passage) => passage.node.hidden);
    }
    this.shownPassages = this.passages.filter((passage) => !passage.node.hidden);
    filters.describe(chosenCount, this.shownPassages.length);
    this.card.close();
    this.redraw();
  }

  /** Strikes out the predictions that a least score would drop. */
  strikeOut(leastScore) {
    for (const mention of this.mentions) {
      mention.isDropped = mention.score !== null && mention.score < leastScore;
      mention.node?.classList.toggle("is-dropped", mention.isDropped);
    }
  }

  redraw() {
    this.passages.forEach((passage) => (passage.isStale = true));
    this.drawNear();
  }

  /** The first few are drawn wherever they are, so that Tab finds a label, and a short page is drawn whole. */
  drawNear() {
    const passages = new Set(this.nearPassages);
    let mentions = 0;
    for (const passage of this.shownPassages) {
      passages.add(passage);
      mentions += passage.mentions.length;
      if (mentions >= MENTIONS_DRAWN_AT_ONCE) {
        break;
      }
    }
    Passage.drawAll([...passages]);
    this.card.follow();
  }

  listen() {
    this.addEventListener("focusin", (event) => this.onFocus(event));
    this.addEventListener("focusout", () => this.card.close());
    this.addEventListener("keydown", (event) => this.onKey(event));
    this.addEventListener("pointermove", (event) => this.onHover(event));
    this.addEventListener("pointerleave", (event) => this.onHover(event));
  }

  /** The mention of an event, and the label or bar that it met. */
  targetOf(event) {
    const path = event.composedPath();
    const mention = path.includes(this) ? path.find((node) => node.mention instanceof Mention)?.mention : undefined;
    return { mention, anchor: path.find((node) => node.matches?.(".tag, .bar")) };
  }

  onClick(event) {
    const { mention, anchor } = this.targetOf(event);
    if (mention) {
      mention.button.focus({ preventScroll: true });
      this.card.open(mention, anchor ?? mention.button);
    } else {
      this.card.close();
    }
  }

  /** The card of the mention that has the focus stays when the mouse moves off it. */
  onHover(event) {
    if (event.pointerType !== "mouse") {
      return;
    }
    const { mention, anchor } = this.targetOf(event);
    if (mention && anchor && mention !== this.card.mention) {
      this.card.open(mention, anchor);
    } else if (!mention && !this.card.mention?.button.matches(":focus")) {
      this.card.close();
    }
  }

  onFocus(event) {
    const { mention } = this.targetOf(event);
    if (!mention) {
      return;
    }
    mention.passage.giveTabStop(mention);
    // Tab needs a label to go to, however far away the next mention is.
    const withMentions = this.shownPassages.filter((passage) => passage.shownMentions.length);
    const index = withMentions.indexOf(mention.passage);
    Passage.drawAll([withMentions[index - 1], withMentions[index + 1]].filter(Boolean));
    this.card.open(mention, mention.button);
  }

  onKey(event) {
    const { mention } = this.targetOf(event);
    const step = KEY_STEPS[event.key];
    if (!mention || !step || event.altKey || event.ctrlKey || event.metaKey) {
      return;
    }
    const shown = this.shownPassages.flatMap((passage) => passage.shownMentions);
    shown[shown.indexOf(mention) + step]?.button.focus();
    event.preventDefault();
    event.stopPropagation(); // A notebook would move to another cell.
  }
}

// Each of a notebook's outputs brings this script.
if (!customElements.get("nnertk-viewer")) {
  customElements.define("nnertk-viewer", Viewer);
}
