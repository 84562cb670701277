// A file input forgets its files at each new choice, and one choice reaches into one folder. So they are gathered here.
const chosenFiles = (() => {
  let files = [];

  function set(kept) {
    const [input, list] = ["files", "chosen"].map((id) => document.getElementById(id));
    const all = new DataTransfer();
    for (const file of (files = kept)) all.items.add(file);
    input.files = all.files;
    list.replaceChildren(...files.map(row));
  }

  function row(file) {
    const item = Object.assign(document.createElement("li"), { textContent: `${file.name} (${file.size.toLocaleString()} bytes)` });
    const remove = { type: "button", className: "quiet", textContent: "Remove", ariaLabel: `Remove ${file.name}` };
    item.append(Object.assign(document.createElement("button"), remove));
    item.lastChild.onclick = () => {
      set(files.filter((each) => each !== file));
      document.getElementById("files").focus();
    };
    return item;
  }

  document.addEventListener("change", ({ target }) => target.id === "files" && set([...files, ...target.files]));
  // After Back, the browser puts the files into the input again.
  addEventListener("pageshow", () => document.getElementById("files") && set([...document.getElementById("files").files]));

  return {
    // A browser refuses to read a file that was saved again after it was chosen. This drops those, and names them.
    async dropChanged() {
      const reads = await Promise.allSettled(files.map((file) => file.stream().getReader().read()));
      const changed = files.filter((_, place) => reads[place].status === "rejected");
      if (changed.length) set(files.filter((file) => !changed.includes(file)));
      return changed.map((file) => file.name);
    },
  };
})();
