// Drawing a passage's mentions.
//
// The text is one text node, which nothing here changes. So the browser orders, joins and wraps it, and a selection or
// a search's highlight outlives any drawing. The mentions' places are measured, floats as wide as the passage push its
// lines apart, and bars and labels are laid into the room between them.

const LANE_HEIGHT = 24;
const RISE = 2; // How far the first lane reaches up into its line.
const SLACK = 1; // Between a line and its float, so that rounding cannot push the line past it.
const NARROWEST_BAR = 4;
const UNSURE_UNDER = 0.8;
const ERROR_VERDICTS = new Set(["missed", "missing", "false", "wrong type", "wrong boundary"]);

/** What the filters count a mention by. */
function readOutcome({ dataset }) {
  return { verdict: dataset.verdict, types: dataset.types ? dataset.types.split(" ") : [], cell: dataset.cell };
}

function place(node, left, top, width) {
  node.style.left = `${left}px`;
  node.style.top = `${top}px`;
  if (width !== undefined) {
    node.style.width = `${width}px`;
  }
  return node;
}

/** One item of a passage's list of mentions. */
class Mention {
  isHidden = false;
  isChosen = false;
  isDropped = false;
  node = null;

  constructor(item, passage) {
    this.item = item;
    this.passage = passage;
    Object.assign(this, readOutcome(item));
    this.pair = item.dataset.pair;
    this.score = item.dataset.score === undefined ? null : Number(item.dataset.score);
  }

  get type() {
    return this.item.querySelector("b").textContent;
  }

  get words() {
    return this.item.querySelector("bdi").textContent;
  }

  get hue() {
    return this.item.style.getPropertyValue("--hue");
  }

  get fragments() {
    return this.item.dataset.at.split(" ").map((fragment) => fragment.split("-").map(Number));
  }

  get partner() {
    if (this.pair === undefined) {
      return undefined;
    }
    return this.passage.mentions.find((other) => other !== this && other.pair === this.pair);
  }

  get isUnsure() {
    return this.score !== null && this.score >= 0 && this.score < UNSURE_UNDER;
  }

  get scoreText() {
    return this.score.toLocaleString("en", { minimumFractionDigits: 2, maximumFractionDigits: 4 });
  }

  /** The element that will hold its bars, with the button that is its label. It lasts, so that focus does. */
  build() {
    this.button = element("button", "tag");
    this.button.type = "button";
    this.button.setAttribute("aria-label", this.spokenLabel());
    this.button.append(...this.labelParts(this.type));
    this.node = element("div", "mention");
    this.node.dataset.verdict = this.verdict;
    this.node.style.setProperty("--hue", this.hue);
    this.node.classList.toggle("is-unsure", this.isUnsure);
    this.node.append(this.button);
    this.node.mention = this;
    return this.node;
  }

  spokenLabel() {
    const parts = [this.words, this.type];
    if (this.verdict !== "plain") {
      parts.push(this.verdict);
    }
    if (this.score !== null) {
      parts.push(`score ${this.scoreText}`);
    }
    return parts.join(", ");
  }

  labelParts(typeText) {
    const part = (className, text) => {
      const node = element("span", className);
      node.dataset.text = text;
      return node;
    };
    const parts = [part("tag-type", typeText)];
    if (this.isUnsure) {
      parts.push(part("tag-score", Math.min(this.score, UNSURE_UNDER - 0.01).toFixed(2)));
    }
    if (ERROR_VERDICTS.has(this.verdict)) {
      parts.push(part("tag-error", this.verdict));
    } else if (this.verdict !== "plain" && this.verdict !== "correct") {
      parts.push(part("tag-verdict", this.verdict));
    }
    return parts;
  }

  /** Leaves it with its button and one label for a further line, which is there to be measured. */
  reset() {
    while (this.button.nextSibling) {
      this.button.nextSibling.remove();
    }
    this.node.hidden = this.isHidden;
    this.node.classList.toggle("is-chosen", this.isChosen);
    this.node.classList.toggle("is-dropped", this.isDropped);
    this.furtherLabel = element("span", "tag");
    this.furtherLabel.setAttribute("aria-hidden", "true");
    this.furtherLabel.append(...this.labelParts(`… ${this.type}`));
    this.node.append(this.furtherLabel);
  }
}

class Passage {
  isStale = true;
  drawing = null;
  spacers = null;

  constructor(node) {
    this.node = node;
    this.words = node.querySelector(".words");
    this.mentions = Array.from(node.querySelectorAll(".mentions li"), (item) => new Mention(item, this));
  }

  /** Draws those that need it. Each step is done for all before the next, so the browser lays the page out once. */
  static drawAll(passages) {
    const stale = passages.filter((passage) => passage.isStale && passage.mentions.length && !passage.node.hidden);
    stale.forEach((passage) => passage.clear());
    const measures = stale.map((passage) => passage.measure());
    stale.forEach((passage, index) => passage.draw(measures[index]));
  }

  get shownMentions() {
    return this.mentions.filter((mention) => !mention.isHidden);
  }

  clear() {
    if (!this.drawing) {
      this.spacers = element("div", "spacers");
      this.words.before(this.spacers);
      this.drawing = element("div", "drawing");
      this.mentions.forEach((mention) => this.drawing.append(mention.build()));
      this.node.append(this.drawing);
    }
    this.spacers.replaceChildren();
    this.mentions.forEach((mention) => mention.reset());
    this.giveTabStop(this.shownMentions[0]);
  }

  /** Tab stops once in a passage, and the arrow keys go on from there. */
  giveTabStop(chosen) {
    for (const mention of this.mentions) {
      mention.button.tabIndex = mention === chosen ? 0 : -1;
    }
  }

  /** The passage's lines, and the pieces on each that has some. Null if the passage is not on a page. */
  measure() {
    const box = this.words.getBoundingClientRect();
    if (!box.width) {
      return null;
    }
    const style = getComputedStyle(this.words);
    const lineCount = Math.max(1, Math.round(box.height / parseFloat(style.lineHeight)));
    const frame = { box, lineCount, lineHeight: box.height / lineCount, isRightToLeft: style.direction === "rtl" };
    frame.blankLines = this.blankLines(frame);
    const pieces = this.shownMentions.flatMap((mention) => this.piecesOf(mention, frame));
    return { ...frame, lines: Map.groupBy(pieces, (piece) => piece.line) };
  }

  /** The lines that hold only whitespace. A passage has some if a mention runs from one paragraph into the next. */
  blankLines(frame) {
    const text = this.words.textContent;
    if (!/\n\s*\n/.test(text)) {
      return new Set();
    }
    const runs = Array.from(text.matchAll(/\S+/g), (match) => [match.index, match.index + match[0].length]);
    const blank = new Set(Array(frame.lineCount).keys());
    this.stretchesOf(runs, frame).forEach((stretch) => blank.delete(stretch.line));
    return blank;
  }

  /** A piece is what a mention has on one line. Gaps and changes of direction give it several stretches. */
  piecesOf(mention, frame) {
    const fragments = mention.fragments;
    const length = fragments.at(-1)[1] - fragments[0][0];
    const all = this.stretchesOf(fragments, frame);
    const underText = all.filter((stretch) => !frame.blankLines.has(stretch.line));
    const byLine = Map.groupBy(underText.length ? underText : all, (stretch) => stretch.line);
    const gaps = fragments.slice(1).map(([start], index) => [fragments[index][1], start]);
    const underGaps = gaps.length ? this.stretchesOf(gaps, frame) : [];
    return Array.from(byLine, ([line, found], index) => {
      const stretches = mergeStretches(found);
      const withGaps = mergeStretches([...found, ...underGaps.filter((stretch) => stretch.line === line)]);
      const bars = { left: withGaps[0].left, right: withGaps.at(-1).right };
      const isFirst = index === 0;
      const labelWidth = (isFirst ? mention.button : mention.furtherLabel).getBoundingClientRect().width;
      const wantedLeft = frame.isRightToLeft ? stretches.at(-1).right - labelWidth : stretches[0].left;
      const labelLeft = clamp(wantedLeft, 0, frame.box.width - labelWidth);
      const extent = { left: Math.min(bars.left, labelLeft), right: Math.max(bars.right, labelLeft + labelWidth) };
      return { mention, line, length, stretches, bars, extent, labelLeft, isFirst };
    });
  }

  stretchesOf(fragments, { box, lineCount, lineHeight }) {
    const text = this.words.firstChild;
    const range = document.createRange();
    const rectangles = fragments.flatMap(([start, end]) => {
      range.setStart(text, start);
      range.setEnd(text, end);
      return [...range.getClientRects()];
    });
    // A line break has a rectangle of no width, which counts only for a mention that has no other.
    const visible = rectangles.filter((rectangle) => rectangle.width > 0.5);
    return (visible.length ? visible : [rectangles[0] ?? box]).map((rectangle) => {
      const middle = (rectangle.top + rectangle.bottom) / 2 - box.top;
      const left = clamp(rectangle.left - box.left, 0, box.width - NARROWEST_BAR);
      const right = clamp(rectangle.right - box.left, left + NARROWEST_BAR, box.width);
      return { line: clamp(Math.floor(middle / lineHeight), 0, lineCount - 1), left, right };
    });
  }

  draw(measures) {
    this.mentions.forEach((mention) => mention.furtherLabel.remove());
    if (!measures) {
      return;
    }
    const { lineHeight, lines, blankLines } = measures;
    let linesAbove = 0;
    let top = 0;
    for (const line of [...lines.keys()].sort((first, second) => first - second)) {
      const roomHeight = assignLanes(lines.get(line)) * LANE_HEIGHT;
      for (const piece of lines.get(line)) {
        drawPiece(piece, top + (line + 1 - linesAbove) * lineHeight, lineHeight);
      }
      // A blank line has no width, so no float can push it. The room comes after any that follow.
      let nextLine = line + 1;
      while (blankLines.has(nextLine) && !lines.has(nextLine)) {
        nextLine += 1;
      }
      const textHeight = (nextLine - linesAbove) * lineHeight + SLACK;
      this.addSpacer("0", textHeight);
      this.addSpacer("100%", roomHeight);
      linesAbove = nextLine;
      top += textHeight + roomHeight;
    }
    this.isStale = false;
  }

  addSpacer(width, height) {
    const spacer = element("div", "spacer");
    spacer.style.width = width;
    spacer.style.height = `${height}px`;
    this.spacers.append(spacer);
  }
}

/** `bottom` is that of the piece's line of text. */
function drawPiece({ mention, stretches, bars, lane, labelLeft, isFirst }, bottom, lineHeight) {
  const top = bottom - RISE + lane * LANE_HEIGHT;
  const drawGap = (left, right) => {
    if (right - left > 1) {
      mention.node.append(place(element("span", "gap"), left, top, right - left));
    }
  };
  let reached = bars.left;
  for (const { left, right } of stretches) {
    drawGap(reached, left);
    const tint = place(element("span", "tint"), left - 1, bottom - lineHeight + RISE, right - left + 2);
    tint.style.height = `${lineHeight - 2 * RISE}px`;
    mention.node.append(tint, place(element("span", "bar"), left, top, right - left));
    reached = right;
  }
  drawGap(reached, bars.right);
  if (isFirst) {
    place(mention.button, labelLeft, top);
  } else {
    mention.node.append(place(mention.furtherLabel.cloneNode(true), labelLeft, top));
  }
}
