// Loads the scripts in `files`, which preload.py puts before this, while the browser has to wait.

const BUSY = 100; // milliseconds. A page that is sent by then is drawn first.

const load = (addresses) => Promise.allSettled(addresses.map((address) => import(address)));
const idle = () => new Promise((done) => (window.requestIdleCallback ?? setTimeout)(done));
const pause = (milliseconds) => new Promise((done) => setTimeout(done, milliseconds));

async function until(selector) {
  while (!document.querySelector(selector)) await pause(20);
}

for (const href of files.chart) {
  document.head.append(Object.assign(document.createElement("link"), { rel: "modulepreload", href }));
}
load(files.widgets);
await until("[data-testid=stMain] h1");
await pause(BUSY);
if (!document.querySelector("[data-test-script-state=running]")) await pause(5 * BUSY);
await load(files.chart);
for (const address of files.later) {
  await idle();
  await load([address]);
}
