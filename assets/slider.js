// Redraws the threshold explorer while the slider moves. Every figure and sentence arrives finished from Python.
const PLOT = { left: 42, right: 546, top: 24, bottom: 258 };
const drawnFor = new WeakMap();

function shape(parent, tag, attributes, text) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  if (text !== undefined) node.textContent = text;
  return parent.appendChild(node);
}

function element(parent, tag, properties) {
  return parent.appendChild(Object.assign(document.createElement(tag), properties));
}

function stroke({ colour, dash }) {
  return { fill: "none", stroke: colour, "stroke-width": 2.5, "stroke-dasharray": dash };
}

function drawLegend(box, measures) {
  box.replaceChildren();
  for (const measure of measures) {
    const card = element(box, "div", { className: "measure" });
    shape(shape(card, "svg", { "aria-hidden": true }), "path", { d: "M0 3H44", ...stroke(measure) });
    element(card, "span", { textContent: measure.name });
    element(card, "b", {}).dataset.show = measure.key;
    element(card, "span", { textContent: measure.meaning, className: "quiet" });
  }
}

// Returns the function that moves the marker to a line.
function drawCurves(svg, { lines, measures, equilibrium, baseline }) {
  const end = lines.at(-1).threshold;
  const x = (risk) => PLOT.left + (Math.min(risk, end) / end) * (PLOT.right - PLOT.left);
  const y = (share) => PLOT.bottom - share * (PLOT.bottom - PLOT.top);
  svg.replaceChildren();
  for (let percent = 0; percent <= 100; percent += 25) {
    shape(svg, "path", { d: `M${PLOT.left} ${y(percent / 100)}H${PLOT.right}`, class: "grid" });
    shape(svg, "text", { x: PLOT.left - 6, y: y(percent / 100) + 4, "text-anchor": "end" }, `${percent}%`);
  }
  for (let percent = 0; percent <= end * 100 + 1e-6; percent += end > 0.4 ? 10 : 5) {
    shape(svg, "text", { x: x(percent / 100), y: PLOT.bottom + 18, "text-anchor": "middle" }, `${percent}%`);
  }
  shape(svg, "text", { x: x(end / 2), y: PLOT.bottom + 37, "text-anchor": "middle" }, "Threshold on risk");
  measures.forEach((measure, place) => {
    const defined = lines.filter((line) => line.values[place] !== null);
    const points = defined.map((line) => `${x(line.threshold)},${y(line.values[place])}`).join(" ");
    shape(svg, "polyline", { points, ...stroke(measure) });
  });
  shape(svg, "path", { d: `M${PLOT.left} ${y(baseline.value)}H${PLOT.right}`, class: "guide" });
  shape(svg, "text", { x: PLOT.right, y: y(baseline.value) - 5, "text-anchor": "end" }, baseline.label);
  const [crossX, crossY] = [x(equilibrium.threshold), y(equilibrium.value)];
  shape(svg, "path", { d: `M${crossX} ${crossY - 7}l7 7l-7 7l-7 -7z`, fill: "currentColor" });
  shape(svg, "path", { d: `M${crossX} ${crossY}V${PLOT.top - 6}`, class: "guide" });
  shape(svg, "text", { x: crossX, y: PLOT.top - 10, "text-anchor": "middle" }, equilibrium.label);

  const marker = shape(svg, "path", { class: "marker" });
  const dots = measures.map(({ colour }) => shape(svg, "circle", { r: 5, fill: colour }));
  return (line) => {
    marker.setAttribute("d", `M${x(line.threshold)} ${PLOT.top}V${PLOT.bottom}`);
    dots.forEach((dot, place) => {
      dot.setAttribute("cx", x(line.threshold));
      dot.setAttribute("cy", y(line.values[place] ?? 0));
      dot.setAttribute("visibility", line.values[place] === null ? "hidden" : "visible");
    });
  };
}

export default function ({ parentElement, data, setStateValue }) {
  const slider = parentElement.querySelector("input");
  // A rerun that merely echoes this slider's own value must not pull back a thumb that has moved on.
  const previous = drawnFor.get(slider);
  if (previous?.evidence === data.evidence && previous.sent.has(data.echo)) return;
  const state = { evidence: data.evidence, sent: new Set() };
  drawnFor.set(slider, state);

  drawLegend(parentElement.querySelector(".measures"), data.measures);
  const moveMarker = drawCurves(parentElement.querySelector(".curves"), data);
  const slots = parentElement.querySelectorAll("[data-show]");
  const show = (line) => {
    for (const slot of slots) slot.textContent = line.texts[data.fields.indexOf(slot.dataset.show)];
    slider.setAttribute("aria-valuetext", `${line.texts[data.fields.indexOf("risk")]} risk`);
    moveMarker(line);
  };

  slider.max = data.lines.length - 1;
  slider.value = Math.round(data.chosen.threshold / data.lines[1].threshold);
  show(data.chosen);
  slider.oninput = () => show(data.lines[slider.value]);
  slider.onchange = () => {
    const release = { risk: data.lines[slider.value].threshold, id: `${Date.now()}:${slider.value}` };
    state.sent.add(release.id);
    setStateValue("release", release);
  };
}
