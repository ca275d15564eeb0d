// The theme and the open tab outlast a reload.

const setTheme = (theme) => document.body.classList.toggle("dark", theme === "dark");
if (localStorage.theme) setTheme(localStorage.theme);
panel.element.addEventListener("click", (event) => {
  if (!event.target.closest(".theme")) return;
  setTheme((localStorage.theme = document.body.classList.contains("dark") ? "light" : "dark"));
});

if (sessionStorage.tab) goToTab(sessionStorage.tab);
document.addEventListener("click", (event) => {
  const tab = event.target.closest("#tabs [role=tab]");
  if (tab) sessionStorage.tab = tab.dataset.tabId;
});
