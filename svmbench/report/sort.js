// A click on a column's heading sorts by it, and a second click reverses the order.
function numberIn(text) {
  if (text === "inf") return Infinity;
  const [first, unit] = text.replaceAll(",", "").split(" ");
  return parseFloat(first) / (unit === "ms" ? 1000 : 1);
}

const collator = new Intl.Collator("en", { numeric: true });

function sortBy(heading) {
  const table = heading.closest("table");
  const sign = heading.getAttribute("aria-sort") === "ascending" ? -1 : 1;
  for (const other of table.tHead.rows[0].cells) other.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");

  const entries = Array.from(table.tBodies[0].rows, (row) => {
    const text = row.cells[heading.cellIndex].textContent;
    const number = heading.dataset.kind === "number" ? numberIn(text) : NaN;
    // In either direction: numbers, then words such as "scale", then empty cells.
    return { row, text, number, group: text === "" ? 2 : Number.isNaN(number) ? 1 : 0 };
  });
  entries.sort(
    (a, b) => a.group - b.group || sign * (a.group ? collator.compare(a.text, b.text) : a.number - b.number || 0),
  );
  table.tBodies[0].replaceChildren(...entries.map((entry) => entry.row));
}

for (const heading of document.querySelectorAll("th")) {
  heading.addEventListener("click", () => sortBy(heading));
}
