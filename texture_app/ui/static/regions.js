// Dragging a rectangle over a scan (templates/scans.html). Gives its edges in the scan's pixels.

function dragRegion(scan, press, done) {
  const frame = scan.getBoundingClientRect();
  const share = (value) => Math.min(1, Math.max(0, value));
  const place = ({ clientX, clientY }) => [
    share((clientX - frame.left) / frame.width),
    share((clientY - frame.top) / frame.height),
  ];
  const edges = (event) => {
    const [[x0, y0], [x1, y1]] = [place(press), place(event)];
    return [Math.min(x0, x1), Math.min(y0, y1), Math.max(x0, x1), Math.max(y0, y1)];
  };
  const band = Object.assign(document.createElement("span"), { className: "region" });
  const dragging = new AbortController();
  const on = (type, handle) => addEventListener(type, handle, { signal: dragging.signal });
  const end = () => (dragging.abort(), band.remove());
  on("pointermove", (event) => {
    const [left, top, right, bottom] = edges(event).map((edge) => 100 * edge);
    band.style.inset = `${top}% ${100 - right}% ${100 - bottom}% ${left}%`;
    scan.append(band);
  });
  on("pointercancel", end);
  on("pointerup", (event) => {
    end();
    const region = edges(event);
    const [left, top, right, bottom] = region;
    const wasClick = Math.min((right - left) * frame.width, (bottom - top) * frame.height) < 8;
    const size = JSON.parse(scan.dataset.size);
    if (!wasClick) done(region.map((edge, at) => Math.round(edge * size[at % 2])));
  });
}
