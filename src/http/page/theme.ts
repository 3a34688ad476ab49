const STORED = "pillarline-theme";

/** The system's theme applies until the user picks one. */
export function restoreTheme(): void {
  const theme = localStorage.getItem(STORED);
  if (theme !== null) document.documentElement.dataset.theme = theme;
}

export function switchTheme(): void {
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  localStorage.setItem(
    STORED,
    (document.documentElement.dataset.theme ?? system) === "dark" ? "light" : "dark",
  );
  restoreTheme();
}
