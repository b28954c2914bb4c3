// A picture to zoom and drag, with spots and rings drawn over it. Positions are the frame's pixels.
/* global html, number, clamp, whenResized */
/* exported Viewer */

class Viewer {
  /** @param {string[]} layers Which of "spots", "predictions" and "rings" can be turned off. */
  constructor(layers) {
    this.canvas = html("canvas");
    this.readout = html("p", { class: "note readout" });
    this.switches = Object.fromEntries(
      layers.map((name) => [name, html("input", { type: "checkbox", checked: "" })]),
    );
    const button = (label, title, factor) => {
      const node = html("button", { title, "aria-label": title }, label);
      node.onclick = () =>
        this.zoomAt(factor, [this.canvas.clientWidth / 2, this.canvas.clientHeight / 2]);
      return node;
    };
    this.controls = html(
      "div",
      { class: "controls" },
      button("+", "Zoom in", 2),
      button("−", "Zoom out", 0.5),
      button("Fit", "Show all", 0),
      layers.map((name) => html("label", {}, this.switches[name], name)),
    );
    this.controls.onchange = () => this.draw();
    this.node = html("div", { class: "viewer" }, this.controls, this.canvas, this.readout);
    this.zoom = 1;
    this.centre = [0, 0];
    this.listen();
    whenResized(this.canvas, () => this.draw());
  }

  /** The zoom stays, so that frames can be compared. */
  show(view) {
    this.view = view;
    this.canvas.style.aspectRatio = clamp(view.width / view.height, 0.8, 2);
    this.image = html("img", { src: `data:image/png;base64,${view.png}` });
    this.image.onload = () => this.draw();
  }

  listen() {
    const { canvas } = this;
    canvas.addEventListener(
      "wheel",
      (event) => {
        if (!event.ctrlKey && document.activeElement !== canvas) return; // the page scrolls
        event.preventDefault();
        this.zoomAt(event.deltaY < 0 ? 1.25 : 0.8, [event.offsetX, event.offsetY]);
      },
      { passive: false },
    );
    canvas.tabIndex = -1;
    canvas.ondblclick = (event) => this.zoomAt(2, [event.offsetX, event.offsetY]);
    canvas.onpointerdown = (event) => {
      canvas.setPointerCapture(event.pointerId);
      this.held = this.placeOf([event.offsetX, event.offsetY]);
    };
    canvas.onpointermove = (event) => {
      const point = [event.offsetX, event.offsetY];
      if (canvas.hasPointerCapture(event.pointerId)) this.bring(this.held, point);
      this.describe(this.placeOf(point));
    };
  }

  get size() {
    return [this.canvas.clientWidth, this.canvas.clientHeight];
  }
  get fit() {
    return Math.min(this.size[0] / this.view.width, this.size[1] / this.view.height);
  }
  get scale() {
    return this.fit * this.zoom;
  }

  placeOf(point) {
    return point.map(
      (value, axis) => this.centre[axis] + (value - this.size[axis] / 2) / this.scale,
    );
  }

  /** Moves a place of the frame to a point of the canvas. */
  bring(place, point) {
    const now = this.placeOf(point);
    this.centre = this.centre.map((value, axis) => value + place[axis] - now[axis]);
    this.draw();
  }

  zoomAt(factor, point) {
    const place = this.placeOf(point);
    this.zoom = clamp(this.zoom * factor, 1, Math.max(40 / this.fit, 1));
    this.bring(place, point);
  }

  describe([x, y]) {
    const near = (marks = []) =>
      marks.find(([mx, my]) => Math.hypot(mx - x, my - y) < this.spotRadius / this.scale);
    const [spot, prediction] = [near(this.view.spots), near(this.view.predictions)];
    const figures = ([, , intensity, d]) =>
      `intensity ${number(intensity)}${d > 0 ? `, ${number(d, 2)} Å` : ""}`;
    const place = spot
      ? `Spot at x ${spot[0]}, y ${spot[1]}: ${figures(spot)}`
      : `x ${Math.floor(x)}, y ${Math.floor(y)}`;
    const indices = prediction ? `; hkl ${prediction.slice(2).join(" ")}` : "";
    this.readout.textContent = place + indices;
  }

  get spotRadius() {
    return clamp(5 * this.scale, this.size[0] / 170, 50);
  }

  draw() {
    const { canvas, view, size, scale } = this;
    if (!this.image.complete || size[0] === 0) return;
    this.centre = [view.width, view.height].map((length, axis) => {
      const half = Math.min(size[axis] / scale, length) / 2;
      return clamp(this.centre[axis], half, length - half);
    });
    canvas.classList.toggle("zoomed", this.zoom > 1);
    [canvas.width, canvas.height] = size.map((length) => length * devicePixelRatio);
    const pen = canvas.getContext("2d");
    pen.scale(devicePixelRatio, devicePixelRatio);
    const [left, top] = this.placeOf([0, 0]);
    const pointOf = (x, y) => [(x - left) * scale, (y - top) * scale];
    const pixel = view.bin * scale;
    pen.imageSmoothingEnabled = pixel < 1;
    pen.imageSmoothingQuality = "high";
    pen.drawImage(
      this.image,
      ...pointOf(0, 0),
      this.image.width * pixel,
      this.image.height * pixel,
    );
    if (view.spots && this.switches.spots.checked) this.drawSpots(pen, pointOf);
    if (view.predictions && this.switches.predictions.checked) this.drawPredictions(pen, pointOf);
    if (view.rings && this.switches.rings.checked) this.drawRings(pen, pointOf);
  }

  colour(name) {
    return getComputedStyle(this.canvas).getPropertyValue(name);
  }

  drawRings(pen, pointOf) {
    pen.font = "12px system-ui, sans-serif";
    pen.fillStyle = this.colour("--blue");
    for (const { d, lines } of this.view.rings) {
      const paths = lines.map((line) =>
        Array.from({ length: line.length / 2 }, (_, i) => pointOf(line[2 * i], line[2 * i + 1])),
      );
      pen.beginPath();
      for (const path of paths)
        path.forEach((point, i) => (i === 0 ? pen.moveTo(...point) : pen.lineTo(...point)));
      Object.assign(pen, { strokeStyle: pen.fillStyle, lineWidth: 0.7 }).stroke();
      // The label goes where the ring comes nearest to the canvas's rising diagonal.
      const [width, height] = this.size;
      const offset = ([x, y]) => Math.abs(x / width + y / height - 1) + (x < width / 2 ? 1 : 0);
      const [place] = paths
        .flat()
        .filter(([x, y]) => x > 0 && x < width - 45 && y > 14 && y < height)
        .sort((a, b) => offset(a) - offset(b));
      if (place === undefined) continue;
      Object.assign(pen, { strokeStyle: "white", lineWidth: 3 }).strokeText(`${d} Å`, ...place);
      pen.fillText(`${d} Å`, ...place);
    }
  }

  drawPredictions(pen, pointOf) {
    const half = 1.3 * this.spotRadius;
    pen.beginPath();
    for (const [x, y] of this.view.predictions.map((prediction) => pointOf(...prediction)))
      pen.rect(x - half, y - half, 2 * half, 2 * half);
    Object.assign(pen, { strokeStyle: this.colour("--blue"), lineWidth: 0.7 }).stroke();
  }

  drawSpots(pen, pointOf) {
    const radius = this.spotRadius;
    pen.beginPath();
    for (const [x, y] of this.view.spots.map((spot) => pointOf(...spot))) {
      pen.moveTo(x + radius, y);
      pen.arc(x, y, radius, 0, 2 * Math.PI);
    }
    Object.assign(pen, { strokeStyle: this.colour("--marker"), lineWidth: 1 }).stroke();
  }
}
