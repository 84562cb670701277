// The server draws every page whole. This keeps one up to date in place, and sends its forms without leaving it.
(() => {
  const main = document.querySelector("main");
  const sent = new WeakSet();
  const all = (selector, within = document) => [...within.querySelectorAll(selector)];
  const parse = (html) => new DOMParser().parseFromString(html, "text/html");
  const make = (tag, properties) => Object.assign(document.createElement(tag), properties);

  // Only what differs is touched, so that focus, typing, scrolling and whatever is open stay as they are.
  function morph(old, fresh) {
    if (old.isEqualNode(fresh)) return;
    if (old.nodeType !== Node.ELEMENT_NODE) return void (old.data = fresh.data);
    for (const name of new Set([...old.getAttributeNames(), ...fresh.getAttributeNames()])) {
      if (name === "open" || name === "aria-busy" || old.getAttribute(name) === fresh.getAttribute(name)) continue;
      fresh.hasAttribute(name) ? old.setAttribute(name, fresh.getAttribute(name)) : old.removeAttribute(name);
    }
    const key = (node) => `${node.nodeName} ${node.getAttribute?.("id") ?? ""}`;
    const spare = Map.groupBy(old.childNodes, key);
    const pairs = [...fresh.childNodes].map((node) => [spare.get(key(node))?.shift(), node]);
    for (const node of [...spare.values()].flat()) if (!node.matches?.(".problem")) node.remove();
    let before = null;
    for (const [kept, node] of pairs) {
      const placed = kept ?? node;
      // Moving an element would take its focus away, so one that is already further on stays there.
      if (!kept || (before && before.compareDocumentPosition(kept) & Node.DOCUMENT_POSITION_PRECEDING)) {
        before ? before.after(placed) : old.prepend(placed);
      }
      if (kept) morph(kept, node);
      before = placed;
    }
  }

  function show(html) {
    const page = parse(html);
    const focused = document.activeElement;
    const boxes = all(".hearing textarea").filter((box) => !sent.has(box.form));
    document.title = page.title;
    morph(main, page.querySelector("main"));
    if (!focused.isConnected) main.focus({ preventScroll: true });
    lost(boxes.filter((box) => !box.isConnected));
    tick();
  }

  function lost(boxes) {
    const typed = boxes.map((box) => box.value.trim()).filter(Boolean);
    if (typed.length) notice(`The run went on before this was sent: ${typed.join(" / ")}`);
  }

  function notice(text) {
    const line = make("p", { role: "alert", textContent: text });
    line.append(make("button", { textContent: "Dismiss", onclick: () => line.remove() }));
    document.querySelector(".notices").append(line);
  }

  let events, again;
  function follow() {
    events?.close();
    clearTimeout(again);
    // A browser has only six connections to one server, so a hidden tab gives its own up unless its run is going.
    if (!main.dataset.live || (document.hidden && main.dataset.live !== "always")) return;
    const offline = document.getElementById("offline");
    events = new EventSource(location.href);
    events.onmessage = (event) => {
      offline.hidden = true;
      show(JSON.parse(event.data));
      if (document.hidden && main.dataset.live !== "always") events.close();
    };
    events.onerror = () => {
      events.close();
      again = setTimeout(() => ((offline.hidden = false), follow()), 1000);
    };
  }

  function tick() {
    const write = (node, text) => node.textContent !== text && (node.textContent = text);
    const clock = (ms) => {
      const seconds = Math.max(0, Math.round(ms / 1000));
      return `${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, "0")}`;
    };
    for (const node of all("[data-until]")) write(node, clock(new Date(node.dataset.until) - Date.now()));
    for (const node of all("[data-since]")) write(node, clock(Date.now() - new Date(node.dataset.since)));
    for (const node of all("time")) write(node, dates.format(new Date(node.dateTime)));
  }
  const dates = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

  // The response, or null once its problem has been shown.
  async function send(address, options, tell) {
    const response = await fetch(address, options).catch(() => null);
    if (response?.ok) return response;
    const text = response ? await response.text() : "The board is not answering. Start it again; nothing here is lost.";
    tell(parse(text).getElementById("problem")?.textContent ?? text);
    return null;
  }

  document.addEventListener("submit", async (event) => {
    const [form, button] = [event.target, event.submitter];
    if (form.method !== "post" || button?.formMethod === "dialog") return;
    event.preventDefault();
    if (form.ariaBusy || (form.dataset.confirm && !confirm(form.dataset.confirm))) return;
    all(".problem").forEach((old) => old.remove());
    const tell = (text) => {
      if (sent.delete(form) && !form.isConnected) lost(all("textarea", form));
      if (!form.isConnected || !form.querySelector(".field")) return notice(text);
      const problem = make("p", { className: "alert problem", role: "alert", textContent: text });
      form.append(problem);
      problem.scrollIntoView({ block: "nearest" });
    };
    const keeps = button?.hasAttribute("data-keep");
    if (!keeps) sent.add(form);
    form.ariaBusy = true;
    const response = await send(button?.getAttribute("formaction") ?? form.action, { method: "POST", body: new FormData(form) }, tell);
    if (response && !keeps) {
      sessionStorage.removeItem(draft(form));
      form.closest("dialog")?.close();
    }
    if (response && form.hasAttribute("data-stay")) main.dataset.live || location.reload();
    else if (response && new URL(response.url).pathname !== location.pathname) location.assign(response.url);
    else if (response) follow(); // which sends the page at once
    form.ariaBusy = null;
  });

  document.addEventListener("click", async (event) => {
    const opener = event.target.closest("[data-opens]");
    if (opener) document.getElementById(opener.dataset.opens).showModal();
    // A download that is refused would only fail, with no reason given.
    const link = event.target.closest("[data-saves]");
    if (!link) return;
    event.preventDefault();
    if (await send(link.href, {}, notice)) make("a", { href: link.href, download: "" }).click();
  });

  // What has been typed outlives a reload.
  const draft = (form) => `${location.pathname}${location.search} ${form.getAttribute("id")}`;
  const controls = (form) => all("textarea, select, input:not([type=file], [type=hidden])", form);
  const ticks = (control) => control.matches("[type=checkbox], [type=radio]");
  const name = (control) => (ticks(control) ? `${control.name} ${control.value}` : control.name);

  function keep(form) {
    const values = controls(form).map((control) => [name(control), ticks(control) ? control.checked : control.value]);
    sessionStorage.setItem(draft(form), JSON.stringify(values));
  }

  for (const form of all("form[method=post]")) {
    const values = new Map(JSON.parse(sessionStorage.getItem(draft(form))));
    for (const control of controls(form).filter((each) => values.has(name(each)))) {
      control[ticks(control) ? "checked" : "value"] = values.get(name(control));
    }
  }

  // The roster's own seats are always listed, and any other only while it is ticked or its panel is chosen.
  function listSeats(tickThem) {
    const panel = document.querySelector("[name=panel]:checked");
    const members = JSON.parse(panel?.dataset.seats ?? "[]");
    for (const box of all("[name=seat]")) {
      if (tickThem) box.checked = members.includes(box.value);
      const row = box.closest("li");
      row.hidden = !(box.checked || members.includes(box.value) || row.hasAttribute("data-own"));
    }
    for (const caveat of all("#caveat")) caveat.hidden = !(caveat.textContent = panel?.dataset.notice ?? "");
  }

  document.addEventListener("input", ({ target }) => {
    if (target.name === "panel") listSeats(true);
    if (target.form?.method === "post") keep(target.form);
  });
  document.addEventListener("visibilitychange", follow);
  setInterval(tick, 500);
  listSeats(false);
  tick();
  follow();
})();
