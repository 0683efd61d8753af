// Whatever the form shows goes with the next photos, with no Enter to press, and is still there after a reload.

const KEPT = "leafapp-measure-form";

export default function ({ root, changed }) {
  const form = root.querySelector("form");
  const inputs = form.querySelectorAll("input[data-send]");
  const tell = () => {
    const fields = Object.fromEntries(["scale", "variety", "plant"].map((name) => [name, form.elements[name].value]));
    sessionStorage.setItem(KEPT, JSON.stringify(fields));
    for (const input of inputs) {
      input.given ??= JSON.parse(input.dataset.send);
      // A scan that was shrunk would lose its dpi.
      const side = fields.scale === "scan" ? 0 : input.given.side;
      input.dataset.send = JSON.stringify({ ...input.given, fields, side });
    }
  };
  if (changed) {
    const kept = JSON.parse(sessionStorage.getItem(KEPT) ?? "{}");
    for (const [name, value] of Object.entries(kept)) form.elements[name].value = value;
  }
  form.oninput = tell;
  form.onsubmit = (event) => event.preventDefault();
  tell();
}
