// What is cut off or overlaps on the page, a line each. Tables may scroll.
() => {
  const main = document.querySelector("[data-testid=stMain]");
  const faults = main.scrollWidth > main.clientWidth + 1 ? ["the page scrolls sideways"] : [];
  for (const part of main.querySelectorAll("p, span, div, label")) {
    const isCut = part.clientWidth > 2 && part.scrollWidth > part.clientWidth + 1;
    if (isCut && part.checkVisibility() && getComputedStyle(part).textOverflow === "ellipsis") {
      faults.push(`cut short: ${part.textContent}`);
    }
  }
  for (const chart of main.querySelectorAll(".stPlotlyChart")) {
    const frame = chart.getBoundingClientRect();
    const texts = [...chart.querySelectorAll("text")]
      .map((text) => [text.textContent.trim(), text.getBoundingClientRect()])
      .filter(([words, box]) => words && box.width);
    for (const [place, [words, box]] of texts.entries()) {
      const beyond = Math.max(
        frame.left - box.left, box.right - frame.right,
        frame.top - box.top, box.bottom - frame.bottom,
      );
      if (beyond > 1) faults.push(`clipped: ${words}`);
      for (const [other, its] of texts.slice(0, place)) {
        const across = Math.min(box.right, its.right) - Math.max(box.left, its.left);
        const down = Math.min(box.bottom, its.bottom) - Math.max(box.top, its.top);
        if (across > 2 && down > 4) faults.push(`overlap: ${words} and ${other}`);
      }
    }
  }
  return faults;
}
