// The card that tells of one mention, when a pointer rests on it, a finger taps it, or it has the focus.

const CARD_MARGIN = 8;
const MOST_CARD_CHARACTERS = 200;

class Card {
  mention = null;
  anchor = null;

  constructor(viewer) {
    this.viewer = viewer;
    this.node = element("div", "card");
    this.node.popover = "manual";
    // A screen reader has all this from the label and the legend.
    this.node.setAttribute("aria-hidden", "true");
    viewer.append(this.node);
  }

  /** `anchor` is the label or the bar to stand beside. */
  open(mention, anchor) {
    this.close();
    this.mention = mention;
    this.anchor = anchor;
    mention.node.classList.add("is-open");
    this.node.style.setProperty("--hue", mention.hue);
    this.node.replaceChildren(...this.paragraphs(mention));
    this.node.showPopover();
    this.follow();
  }

  close() {
    if (this.mention) {
      this.mention.node.classList.remove("is-open");
      this.mention = null;
      this.node.hidePopover();
    }
  }

  /** Puts it under its anchor, or else over the anchor's line, where the window has room. */
  follow() {
    if (!this.mention) {
      return;
    }
    const anchor = (this.anchor.isConnected ? this.anchor : this.mention.button).getBoundingClientRect();
    const card = this.node.getBoundingClientRect();
    const windowWidth = document.documentElement.clientWidth;
    const left = clamp(anchor.left, CARD_MARGIN, windowWidth - card.width - CARD_MARGIN);
    const fitsBelow = anchor.bottom + card.height + CARD_MARGIN <= window.innerHeight;
    const above = anchor.top - card.height - LANE_HEIGHT - CARD_MARGIN;
    place(this.node, left, fitsBelow || above < 0 ? anchor.bottom + 2 : above);
  }

  paragraphs(mention) {
    const words = element("p", "card-words", shortened(mention.words));
    words.dir = "auto";
    const heading = element("p", "");
    heading.append(element("bdi", "type-name", mention.type));
    if (mention.verdict !== "plain") {
      heading.append(`, ${mention.verdict}`);
    }
    const paragraphs = [words, heading];
    if (mention.score !== null) {
      paragraphs.push(scoreParagraph(mention));
    }
    const meaning = this.viewer.querySelector(`.legend [data-verdict="${mention.verdict}"] dd`);
    if (meaning) {
      paragraphs.push(element("p", "note", meaning.textContent));
    }
    return paragraphs;
  }
}

function scoreParagraph(mention) {
  const paragraph = element("p", "card-score", `Score ${mention.scoreText}`);
  if (mention.score >= 0 && mention.score <= 1) {
    const meter = element("span", "meter");
    meter.style.setProperty("--share", `${100 * mention.score}%`);
    paragraph.append(meter);
  }
  return paragraph;
}

function shortened(words) {
  const characters = [...words];
  if (characters.length <= MOST_CARD_CHARACTERS) {
    return words;
  }
  return `${characters.slice(0, MOST_CARD_CHARACTERS).join("")}…`;
}
