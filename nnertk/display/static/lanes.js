// Where mentions go under one line of text. This is arithmetic on stretches, each of which is {left, right} in pixels.

const SPACE_BESIDE_LABEL = 4;

/** The stretches from left to right, with those that touch made one. */
function mergeStretches(stretches) {
  const merged = [];
  for (const { left, right } of stretches.toSorted((first, second) => first.left - second.left)) {
    const last = merged.at(-1);
    if (last && left <= last.right + 1) {
      last.right = Math.max(last.right, right);
    } else {
      merged.push({ left, right });
    }
  }
  return merged;
}

function overlap(first, second, margin) {
  return first.left < second.right + margin && second.left < first.right + margin;
}

/**
 * Gives each of a line's pieces a `lane`, from 0 next to the text, and returns the number of lanes.
 * A piece has the stretch of its `bars`, the `extent` that its label widens that to, and its mention's `length`.
 * A mention is under every shorter one that it meets, and otherwise as near to the text as labels allow.
 */
function assignLanes(pieces) {
  const lanes = [];
  for (const piece of pieces.toSorted((first, second) => first.length - second.length)) {
    const meetsBars = (other) => overlap(other.bars, piece.bars, -1);
    const meetsExtent = (other) => overlap(other.extent, piece.extent, SPACE_BESIDE_LABEL);
    piece.lane = lanes.findLastIndex((lane) => lane.some(meetsBars)) + 1;
    while (lanes[piece.lane]?.some(meetsExtent)) {
      piece.lane += 1;
    }
    lanes[piece.lane] ??= [];
    lanes[piece.lane].push(piece);
  }
  return lanes.length;
}
