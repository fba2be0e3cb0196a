// Shows each <run-picture>: from the page's own data, else from the run's blobs, else as a note. A press enlarges it.

const viewer = /** @type {HTMLDialogElement} */ (document.getElementById("viewer"));

/** @param {string} name */
function address(name) {
  const embedded = document.getElementById(`picture-${name}`);
  if (embedded instanceof HTMLImageElement) return embedded.src;
  return embedded?.textContent ?? `.harness/blobs/${encodeURIComponent(name)}`;
}

/** @param {HTMLImageElement} image */
function enlarge({ src, alt }) {
  viewer.querySelector("img")?.remove();
  viewer.querySelector("p")?.replaceChildren(alt);
  viewer.append(Object.assign(new Image(), { src, alt }));
  viewer.showModal();
}

/** @param {HTMLElement} holder */
function show(holder) {
  const { name = "", alt = "" } = holder.dataset;
  const image = holder.querySelector("img") ?? Object.assign(new Image(), { alt, src: address(name) });
  const button = Object.assign(document.createElement("button"), { type: "button", title: "Enlarge" });
  button.addEventListener("click", () => enlarge(image));
  image.addEventListener("error", () => {
    holder.classList.add("absent");
    holder.replaceChildren(`This picture is not in the page. It is .harness/blobs/${name} in the run’s folder.`);
  });
  button.append(image);
  holder.replaceChildren(button);
}

// A picture in a closed section costs nothing until the section is opened.
customElements.define(
  "run-picture",
  class extends HTMLElement {
    connectedCallback() {
      const closed = this.closest("details:not([open])");
      if (closed) closed.addEventListener("toggle", () => this.connectedCallback(), { once: true });
      else show(this);
    }
  },
);

viewer.addEventListener("click", () => viewer.close());
