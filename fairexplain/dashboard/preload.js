// Loads the scripts in `files`, which preload.py puts before this, while the browser has to wait,
// and keeps Plotly from drawing a chart twice.

const BUSY = 100; // milliseconds. A page that is sent by then is drawn first.

const load = (addresses) => Promise.allSettled(addresses.map((address) => import(address)));
const idle = () => new Promise((done) => (window.requestIdleCallback ?? setTimeout)(done));
const pause = (milliseconds) => new Promise((done) => setTimeout(done, milliseconds));

async function until(selector) {
  while (!document.querySelector(selector)) await pause(20);
}

// Streamlit hands Plotly each chart three times, as equal copies, and Plotly takes a copied list
// for a new one. So give it back its own wherever they are equal. A chart below the screen waits,
// so that what is in view is painted first.
function drawOnlyChanges(plotly) {
  const draw = plotly.react;
  const configs = new WeakMap();
  const unlessEqual = (next, now) => (JSON.stringify(next) === JSON.stringify(now) ? now : next);
  plotly.react = (chart, figure, ...more) => {
    if (more.length || !figure?.layout) return draw(chart, figure, ...more);
    const hasSameConfig = configs.get(chart) === figure.config;
    configs.set(chart, figure.config);
    if (!chart.data) {
      const drawIfThere = () => chart.isConnected && draw(chart, figure);
      return chart.getBoundingClientRect().top > innerHeight ? pause(BUSY).then(drawIfThere) : draw(chart, figure);
    }
    const data = unlessEqual(figure.data, chart.data);
    const isDrawn = data === chart.data && unlessEqual(figure.layout, chart.layout) === chart.layout;
    if (isDrawn && hasSameConfig) return Promise.resolve(chart);
    const parts = Object.entries(figure.layout).map(([name, part]) => [name, unlessEqual(part, chart.layout[name])]);
    return draw(chart, { ...figure, data, layout: Object.fromEntries(parts) });
  };
}

for (const href of files.chart) {
  document.head.append(Object.assign(document.createElement("link"), { rel: "modulepreload", href }));
}
load(files.widgets);
await until("[data-testid=stMain] h1");
await pause(BUSY);
if (!document.querySelector("[data-test-script-state=running]")) await pause(5 * BUSY);
await load(files.chart);
if (window.Plotly) drawOnlyChanges(window.Plotly);
for (const address of files.later) {
  await idle();
  await load([address]);
}
