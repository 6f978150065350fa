// Reports a click on a candidate of the chart in the element with the class `data.chart`.
//
// Streamlit replaces a chart whose data has changed, and drops any click that comes meanwhile.
// This listener outlives the chart, and remembers where its points were last drawn.

const REACH = 20; // pixels, as for Plotly's tooltips
const RADIUS = 3; // within this of several points, the last drawn wins, as it does for them
const MOST_DRAG = 6; // any further, and the user is zooming

let drawn = { area: null, points: [] };

function remember(holder) {
  const area = holder.querySelector(".nsewdrag")?.getBoundingClientRect();
  const points = [...holder.querySelectorAll(".scatterlayer .point")].map((point) => {
    const box = point.getBoundingClientRect();
    const candidate = point.__data__?.data?.[0]; // the first of its customdata
    return { x: box.x + box.width / 2, y: box.y + box.height / 2, candidate };
  });
  if (area?.width && points.length) drawn = { area, points };
}

function candidateAt({ clientX: x, clientY: y }) {
  const { area, points } = drawn;
  if (!area || x < area.left || x > area.right || y < area.top || y > area.bottom) return;
  let [nearest, least] = [undefined, REACH];
  for (const point of points) {
    const distance = Math.max(Math.hypot(point.x - x, point.y - y), RADIUS);
    if (distance <= least) [nearest, least] = [point, distance];
  }
  return nearest?.candidate;
}

let listening = new AbortController();
let pressed = null;

export default function ({ data, setStateValue }) {
  listening.abort();
  const own = (listening = new AbortController());
  const on = (name, act) => document.addEventListener(name, act, { capture: true, signal: own.signal });
  const holderOf = (event) => event.target.closest?.(`.${data.chart}`);

  on("pointermove", (event) => holderOf(event) && remember(holderOf(event)));
  on("pointerdown", (event) => {
    pressed = null;
    if (event.button !== 0 || !holderOf(event) || event.target.closest(".modebar")) return;
    remember(holderOf(event));
    pressed = { x: event.clientX, y: event.clientY, candidate: candidateAt(event) };
  });
  on("pointerup", ({ clientX: x, clientY: y }) => {
    if (pressed?.candidate !== undefined && Math.hypot(pressed.x - x, pressed.y - y) <= MOST_DRAG) {
      setStateValue("click", { candidate: pressed.candidate, time: Date.now() });
    }
    pressed = null;
  });
  return () => own.abort();
}
