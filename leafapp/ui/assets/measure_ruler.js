// Two taps on a ruler in a measured photo. The photo is enlarged for it, and a third tap moves the nearer point.

function wire(sheet, send) {
  const form = sheet.querySelector("form");
  const view = sheet.querySelector(".view");
  const canvas = sheet.querySelector(".canvas");
  let points = [];
  const draw = () => {
    const place = (element, names, values) => {
      element.style.display = values.length < names.length ? "none" : "inline";
      for (const [at, name] of names.entries()) element.setAttribute(name, `${100 * (values[at] ?? 0)}%`);
    };
    for (const [at, circle] of canvas.querySelectorAll("circle").entries())
      place(circle, ["cx", "cy"], points[at] ?? []);
    place(canvas.querySelector("line"), ["x1", "y1", "x2", "y2"], points.flat());
    form.querySelector("[type=submit]").disabled = points.length < 2;
  };
  const toggle = () => {
    points = [];
    draw();
    if (sheet.classList.toggle("ruling")) sheet.scrollIntoView({ block: "start" });
  };
  for (const button of sheet.querySelectorAll("[data-ruler]")) button.onclick = toggle;
  view.onclick = (event) => {
    if (!sheet.classList.contains("ruling")) return;
    const box = canvas.getBoundingClientRect();
    const point = [(event.clientX - box.left) / box.width, (event.clientY - box.top) / box.height];
    const [first, second] = points.map(([x, y]) => Math.hypot(x - point[0], y - point[1]));
    points[points.length < 2 ? points.length : Number(second < first)] = point;
    draw();
  };
  form.onsubmit = (event) => {
    event.preventDefault();
    const { cm, others } = form.elements;
    send(`ruler:${JSON.stringify({ key: sheet.dataset.key, points, cm: cm.value, others: others?.checked ?? false })}`);
    toggle();
  };
}

export default function ({ root, send }) {
  root.send = send;
  for (const sheet of root.querySelectorAll(".sheet:has(form)")) {
    if (!sheet.wired) wire(sheet, (text) => root.send(text));
    sheet.wired = true;
  }
}
