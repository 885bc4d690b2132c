// The Copy button of a snippet.

document.addEventListener("click", async (event) => {
  const button = /** @type {Element} */ (event.target).closest(".copy");
  const label = button?.querySelector("span");
  if (!button || !label) return;
  await navigator.clipboard.writeText(button.previousElementSibling?.textContent ?? "");
  label.textContent = "Copied";
  setTimeout(() => (label.textContent = "Copy"), 2000);
});
