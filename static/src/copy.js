// The Copy button of a snippet or a block of code.

const SHOWN_MS = 2000;

/**
 * @param {Element} source A clone, since this changes it.
 * @returns {Promise<string>} What the button then says.
 */
async function copy(source) {
  // What could not be seen must not reach a shell or a program, and a mark's own words are no part of the code.
  const hidden = source.querySelectorAll(".hidden-mark");
  for (const mark of hidden) mark.remove();
  // A command that ended its line would run as it was pasted.
  await navigator.clipboard.writeText((source.textContent ?? "").replace(/^(.*)\n$/, "$1"));
  return hidden.length ? "Copied without its hidden characters" : "Copied";
}

document.addEventListener("click", async (event) => {
  const button = /** @type {Element} */ (event.target).closest(".copy");
  const label = button?.querySelector("span");
  const source = /** @type {Element | undefined} */ (button?.previousElementSibling?.cloneNode(true));
  if (!label || !source) return;
  // A browser may refuse the clipboard, and a key is shown only once.
  label.textContent = await copy(source).catch(() => "Not copied: select it instead");
  setTimeout(() => (label.textContent = "Copy"), SHOWN_MS);
});
