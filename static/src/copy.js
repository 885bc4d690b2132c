// The Copy button of a snippet or a block of code.

document.addEventListener("click", async (event) => {
  const button = /** @type {Element} */ (event.target).closest(".copy");
  const label = button?.querySelector("span");
  const source = /** @type {Element | undefined} */ (button?.previousElementSibling?.cloneNode(true));
  if (!label || !source) return;
  // What could not be seen must not reach a shell or a program, and a mark's own words are no part of the code.
  const hidden = source.querySelectorAll(".hidden-mark");
  for (const mark of hidden) mark.remove();
  // A command that ended its line would run as it was pasted.
  await navigator.clipboard.writeText((source.textContent ?? "").replace(/^(.*)\n$/, "$1"));
  label.textContent = hidden.length ? "Copied without its hidden characters" : "Copied";
  setTimeout(() => (label.textContent = "Copy"), 2000);
});
