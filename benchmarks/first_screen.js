// Times a page from within: when each of its parts last came to look different.
//
// It reads no wording. A part is one of Streamlit's elements, and its look is its text, the shapes
// of its chart and whether its table has a canvas. So a chart that is drawn again as it was does
// not count twice, and neither does a tooltip.
(() => {
  const PART = "[data-testid=stMain] [data-testid=stElementContainer]";
  const PASSING = ".hoverlayer, .modebar-container, [data-testid=stElementToolbar], style, table";
  const SHAPE = ["d", "transform", "href"];
  const parts = new WeakMap();
  const touched = new Set();
  let [began, lastChange, lastMessage] = [0, 0, 0];

  function look(node) {
    if (node.nodeType === Node.TEXT_NODE) return node.data;
    if (node.matches?.(PASSING)) return "";
    if (node.tagName === "CANVAS" || node.tagName === "IFRAME") return node.tagName;
    const shape = node instanceof SVGElement ? SHAPE.map((name) => node.getAttribute(name)) : [];
    return shape.join("") + [...(node.shadowRoot ?? node).childNodes].map(look).join("");
  }

  function afterPainting() {
    lastChange = performance.now();
    for (const part of touched) {
      const now = look(part);
      if (parts.get(part)?.look !== now) parts.set(part, { look: now, time: lastChange });
    }
    touched.clear();
  }

  const painted = new MessageChannel();
  painted.port1.onmessage = afterPainting;
  new MutationObserver((records) => {
    const wasQuiet = !touched.size;
    for (const { target, addedNodes } of records) {
      const part = (target.closest ? target : target.parentElement)?.closest(PART);
      if (part) touched.add(part);
      else for (const added of addedNodes) {
        if (added.matches?.(PART)) touched.add(added);
        added.querySelectorAll?.(PART).forEach((each) => touched.add(each));
      }
    }
    if (wasQuiet && touched.size) requestAnimationFrame(() => painted.port2.postMessage(null));
  }).observe(document, { subtree: true, childList: true, characterData: true, attributeFilter: SHAPE });

  for (const name of ["pointerup", "keydown"]) {
    addEventListener(name, (event) => (began = event.timeStamp), { capture: true });
  }

  // The page looks idle until the server answers.
  window.WebSocket = class extends WebSocket {
    constructor(...address) {
      super(...address);
      this.addEventListener("message", () => (lastMessage = performance.now()));
    }
  };

  function isInView(part) {
    const { top, bottom, height } = part.getBoundingClientRect();
    return height > 0 && bottom > 0 && top < innerHeight && part.checkVisibility();
  }

  window.firstScreen = {
    /** Whether the server has answered the last action, and then nothing changed for so long. */
    isStill: (milliseconds) =>
      lastMessage > began && performance.now() - Math.max(lastChange, lastMessage) > milliseconds,
    /** The parts in view that have changed, with the seconds since the last action or the link. */
    changes: () =>
      [...document.querySelectorAll(PART)]
        .filter((part) => isInView(part) && parts.get(part)?.time > began)
        .map((part) => ({
          seconds: (parts.get(part).time - began) / 1000,
          is_chart: !!part.querySelector(".main-svg"),
        })),
  };
})();
