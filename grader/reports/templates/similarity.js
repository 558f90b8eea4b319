// Without this, a match's link still works, but moves the whole page.
document.addEventListener("click", (event) => {
  const link = event.target.closest(".pane a");
  const there = link && document.getElementById(link.hash.slice(1));
  if (!there) return;
  event.preventDefault();
  const lines = [link.parentElement, there];
  document.querySelectorAll(".chosen").forEach((line) => line.classList.remove("chosen"));
  for (const line of lines) {
    line.classList.add("chosen");
    line.parentElement.scrollTop = line.offsetTop - 48;
  }
});
