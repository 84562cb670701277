// The server draws every page whole. This keeps one up to date in place, and sends its forms without leaving it.
(() => {
  const main = document.querySelector("main");
  const notices = document.querySelector(".notices");
  const sending = new Set(); // the ids of forms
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
    const key = (node) => `${node.nodeName} ${node.getAttribute?.("id") ?? node.classList?.[0] ?? ""}`;
    const spare = Map.groupBy(old.childNodes, key);
    const pairs = [...fresh.childNodes].map((node) => [spare.get(key(node))?.shift(), node]);
    for (const node of [...spare.values()].flat()) if (!node.matches?.(".problem")) node.remove();
    let before = null;
    for (const [kept, node] of pairs) {
      const placed = kept ?? node;
      // Moving an element would take its focus away, so one that is already further on stays there.
      const stays = kept?.nodeType === Node.ELEMENT_NODE
        ? !before || before.compareDocumentPosition(kept) & Node.DOCUMENT_POSITION_FOLLOWING
        : kept?.previousSibling === before;
      if (!stays) before ? before.after(placed) : old.prepend(placed);
      if (kept) morph(kept, node);
      before = placed;
    }
  }

  function show(html) {
    const page = parse(html);
    const focused = document.activeElement;
    document.title = page.title;
    morph(main, page.querySelector("main"));
    if (!focused.isConnected) main.focus({ preventScroll: true });
    keepTyped();
    tick();
  }

  // An answer whose questions have left the page is shown until they come back, and is offered to another round.
  function keepTyped() {
    drafts.restore();
    const unsent = new Map(drafts.unsent().filter(([id]) => !sending.has(id)));
    for (const line of all("[data-unsent]", notices)) unsent.has(line.dataset.unsent) || line.remove();
    const focus = document.getElementById("focus");
    if (focus && !focus.value && !focus.form.closest("[open]")) focus.value = [...unsent.values()].join("\n");
    for (const [id, text] of unsent) {
      const dismissed = `dismissed ${location.pathname} ${id}`;
      if (sessionStorage.getItem(dismissed) === text || notices.querySelector(`[data-unsent="${CSS.escape(id)}"]`)) continue;
      const line = notice(`The seats have not been sent this, and it is kept:\n${text}`);
      line.dataset.unsent = id;
      line.lastChild.addEventListener("click", () => sessionStorage.setItem(dismissed, text));
    }
  }

  function notice(text) {
    const line = make("p", { role: "alert", textContent: text });
    line.append(make("button", { textContent: "Dismiss", onclick: () => line.remove() }));
    return notices.appendChild(line);
  }

  // The page keeps clear of the notices, so that whatever has the focus is never behind one.
  new ResizeObserver(() => {
    document.documentElement.style.setProperty("--notices", `${notices.offsetHeight && notices.offsetHeight + 28}px`);
    if (notices.offsetHeight && main.contains(document.activeElement) && document.activeElement !== main) {
      document.activeElement.scrollIntoView({ block: "nearest" });
    }
  }).observe(notices);

  let events, again;
  function follow() {
    events?.close();
    clearTimeout(again);
    // A browser has only six connections to one server, so a hidden tab gives its own up unless its run is going.
    if (!main.dataset.live || (document.hidden && main.dataset.live !== "always")) return;
    const offline = document.getElementById("offline");
    events = access.events();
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
  const dates = new Intl.DateTimeFormat(undefined, {
    year: "numeric", month: "short", day: "numeric", hour: "numeric", minute: "2-digit", timeZoneName: "short",
  });

  // The response, or null once its problem has been shown.
  async function send(address, options, tell) {
    const response = await access.fetch(address, options).catch(() => null);
    if (response?.ok) return response;
    const text = response ? await response.text() : "The board is not answering. Start it again; nothing here is lost.";
    const problem = parse(text).getElementById("problem");
    tell(problem?.textContent ?? text, problem?.dataset.field);
    return null;
  }

  // At the control that it concerns, or else at the end of its form.
  function complain(form, text, id) {
    if (!form.isConnected || !form.querySelector(".field")) return notice(text);
    const problem = make("p", { className: "alert problem", id: "complaint", role: "alert", textContent: text });
    const control = all("[id]", form).find((each) => each.id === id);
    control ? control.after(problem) : form.append(problem);
    control?.setAttribute("aria-invalid", true);
    control?.setAttribute("aria-errormessage", problem.id);
    control?.focus();
    problem.scrollIntoView({ block: "nearest" });
  }

  async function post(form, button) {
    const tell = (text, id) => complain(form, text, id);
    const changed = await chosenFiles.dropChanged();
    if (changed.length) return tell(`${changed.join(", ")} changed on disk after you chose it. Choose it again.`, "files");
    const response = await send(button?.getAttribute("formaction") ?? form.action, { method: "POST", body: new FormData(form) }, tell);
    if (!response) return;
    if (!button?.hasAttribute("data-keep")) drafts.forget(form);
    const dialog = form.closest("dialog");
    if (form.hasAttribute("data-stay")) return main.dataset.live || location.reload();
    const noWayBack = dialog || form.action.endsWith("/delete");
    if (new URL(response.url).pathname !== location.pathname) return location[noWayBack ? "replace" : "assign"](response.url);
    if (dialog) form.reset(); // or the next decision would open with this one's reason
    dialog?.close();
    follow(); // which sends the page at once
  }

  document.addEventListener("submit", async (event) => {
    const [form, button] = [event.target, event.submitter];
    if (form.method !== "post" || button?.formMethod === "dialog") return;
    event.preventDefault();
    if (form.ariaBusy || (form.dataset.confirm && !confirm(form.dataset.confirm))) return;
    all(".problem").forEach((old) => old.remove());
    all("[aria-invalid]").forEach((old) => old.removeAttribute("aria-invalid"));
    sending.add(form.getAttribute("id"));
    form.ariaBusy = true;
    await post(form, button);
    form.ariaBusy = null;
    sending.delete(form.getAttribute("id"));
    keepTyped();
  });

  async function save(address) {
    const response = await send(address, {}, notice);
    if (!response) return;
    const download = decodeURIComponent(response.headers.get("Content-Disposition").split("''")[1]);
    make("a", { href: URL.createObjectURL(await response.blob()), download }).click();
  }

  document.addEventListener("click", (event) => {
    const link = event.target.closest("[data-saves]");
    if (!link) return;
    event.preventDefault();
    save(link.href);
  });

  function unlock() {
    const answer = access.page();
    if (answer.getResponseHeader("Content-Disposition")) {
      main.replaceChildren(make("p", { className: "empty", textContent: "Your browser is saving the file." }));
      return save(location.href);
    }
    show(answer.responseText);
    if (access.isLocked()) document.getElementById("locked").hidden = false;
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

  document.addEventListener("input", ({ target }) => target.name === "panel" && listSeats(true), true); // before a draft is kept
  document.addEventListener("visibilitychange", follow);
  setInterval(tick, 500);
  if (access.isLocked()) unlock();
  keepTyped();
  listSeats(false);
  tick();
  follow();
})();
