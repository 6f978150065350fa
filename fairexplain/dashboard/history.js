// Keeps one entry of the browser's history for each page that the user visits.
//
// Streamlit adds an entry at every change of the address, and a page switch alone makes three.

if (!window.keepsHistoryByPage) {
  window.keepsHistoryByPage = true;
  const push = history.pushState.bind(history);
  // A click that leaves a page first changes that page's address, which Back should not show.
  let asLeft = null;
  for (const action of ["pointerdown", "keydown"]) {
    addEventListener(action, () => (asLeft = new URL(location.href)), true);
  }
  history.pushState = (state, title, address) => {
    if (new URL(address, location.href).pathname === location.pathname) {
      history.replaceState(state, title, address);
      return;
    }
    if (asLeft?.pathname === location.pathname) history.replaceState(state, title, asLeft);
    asLeft = null;
    push(state, title, address);
  };
}
