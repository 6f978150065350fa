// Reports a click on a candidate of the chart in the element with the class `data.chart`.
//
// Streamlit replaces a chart whose data has changed, and drops any click that comes meanwhile.
// This listener outlives the chart, and remembers where its points were last drawn. It also moves
// the mark of the selected one, so that a click needs no new chart.

const REACH = 20; // pixels, as for Plotly's tooltips
const RADIUS = 3; // within this of several points, the last drawn wins, as it does for them
const MOST_DRAG = 6; // any further, and the user is zooming

let drawn = { area: null, points: [] };

const candidateOf = (customdata) => customdata?.[0];

function remember(holder) {
  const area = holder.querySelector(".nsewdrag")?.getBoundingClientRect();
  const points = [...holder.querySelectorAll(".scatterlayer .point")].map((point) => {
    const box = point.getBoundingClientRect();
    return { x: box.x + box.width / 2, y: box.y + box.height / 2, candidate: candidateOf(point.__data__?.data) };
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

/** Whether the chart had a mark to move. */
function moveMark(holder, candidate) {
  const chart = holder?.querySelector(".js-plotly-plot");
  const mark = chart?.data?.findIndex((trace) => trace.name === "Selected") ?? -1;
  if (mark < 0 || !window.Plotly) return false;
  for (const { x, y, customdata } of chart.data) {
    const at = customdata?.findIndex?.((each) => candidateOf(each) === candidate) ?? -1;
    if (at >= 0 && x[at] !== undefined) {
      const place = { x: [[x[at]]], y: [[y[at]]], customdata: [[customdata[at]]] };
      setTimeout(() => chart.data && window.Plotly.restyle(chart, place, mark)); // once the click is sent
      return true;
    }
  }
  return false;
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
      const isMarked = moveMark(document.querySelector(`.${data.chart}`), pressed.candidate);
      setStateValue("click", { candidate: pressed.candidate, is_marked: isMarked, time: Date.now() });
    }
    pressed = null;
  });
  return () => own.abort();
}
