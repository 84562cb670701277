// What has been typed outlives a reload, and so does a form that leaves the page before it is sent.
const drafts = (() => {
  const place = `${location.pathname}${location.search} `;
  const key = (id) => place + id;
  const idOf = (form) => form.getAttribute("id");
  const read = (id) => JSON.parse(sessionStorage.getItem(key(id))) ?? [];
  const controls = (form) => [...form.querySelectorAll("textarea, select, input:not([type=file], [type=hidden])")];
  const ticks = (control) => control.matches("[type=checkbox], [type=radio]");
  const name = (control) => (ticks(control) ? `${control.name} ${control.value}` : control.name);
  const restored = new WeakSet();

  document.addEventListener("input", ({ target: { form } }) => {
    if (form?.method !== "post") return;
    const values = controls(form).map((control) => [name(control), ticks(control) ? control.checked : control.value]);
    sessionStorage.setItem(key(idOf(form)), JSON.stringify([...new Map([...read(idOf(form)), ...values])]));
  });

  return {
    forget: (form) => sessionStorage.removeItem(key(idOf(form))),

    // Fills in each form that is new on the page.
    restore() {
      for (const form of document.querySelectorAll("form[method=post]")) {
        if (restored.has(form)) continue;
        restored.add(form);
        const values = new Map(read(idOf(form)));
        for (const control of controls(form).filter((each) => values.has(name(each)))) {
          control[ticks(control) ? "checked" : "value"] = values.get(name(control));
        }
      }
    },

    // The answers to the seats whose boxes are no longer on the page, each with its form's id.
    unsent() {
      const ids = Object.keys(sessionStorage).filter((each) => each.startsWith(key("hearing-")));
      return ids
        .map((each) => each.slice(place.length))
        .map((id) => [id, read(id).filter(([box]) => !document.getElementById(id)?.elements.namedItem(box))])
        .map(([id, typed]) => [id, typed.map(([, text]) => text.trim()).filter(Boolean).join("\n")])
        .filter(([, text]) => text);
    },
  };
})();
