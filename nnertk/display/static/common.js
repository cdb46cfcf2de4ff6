// Helpers for the other scripts. None of them ever sets HTML from a string.

function element(tag, className, text = "") {
  const node = document.createElement(tag);
  node.className = className;
  node.textContent = text;
  return node;
}

function formatCount(number) {
  return number.toLocaleString("en");
}

function plural(number, noun) {
  return `${formatCount(number)} ${noun}${number === 1 ? "" : "s"}`;
}

function clamp(value, least, most) {
  return Math.max(least, Math.min(value, most));
}

/** Shows the controls that are hidden because they would do nothing without a script. */
function revealControls(root) {
  for (const control of root.querySelectorAll(".needs-script")) {
    control.hidden = false;
  }
}

/** Calls `listener` with the value of a `.slider` whenever that moves. */
function onSlide(slider, listener) {
  const input = slider.querySelector("input");
  input.addEventListener("input", () => {
    slider.querySelector(".value").textContent = input.valueAsNumber.toFixed(2);
    listener(input.valueAsNumber);
  });
}
