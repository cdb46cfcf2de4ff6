// Says under a table that it scrolls, while it is too wide for the screen.

for (const scroller of document.querySelectorAll(".scroller")) {
  const hint = element("p", "scroll-hint", "Scroll sideways for more →");
  hint.hidden = true;
  hint.setAttribute("aria-hidden", "true");
  scroller.after(hint);
  const update = () => (hint.hidden = scroller.scrollWidth <= scroller.clientWidth + 1);
  new ResizeObserver(() => requestAnimationFrame(update)).observe(scroller);
}
