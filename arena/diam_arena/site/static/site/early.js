// Runs before the first paint, so that a chosen theme does not flash at every page. The switch keeps the choice.
try {
  const theme = localStorage.getItem("diam-arena-theme");
  if (theme) document.documentElement.dataset.theme = theme;
} catch {
  // Without storage, the page follows the system.
}
