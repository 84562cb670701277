// A link into an answer opens it beside the page. Without scripts, the same link goes to the same words below.
(() => {
  const make = (tag, properties) => Object.assign(document.createElement(tag), properties);

  // Back closes whatever covers the page. Its entry in the history is used again, and passed over if nothing is open.
  let covered = history.state?.covered;
  function showOverPage(dialog) {
    if (!covered) history.pushState({ covered: (covered = location.href) }, "");
    dialog.showModal();
  }
  addEventListener("popstate", ({ state }) => {
    const [wentBack, dialog] = [covered === location.href && !state?.covered, document.querySelector("dialog[open]")];
    covered = state?.covered;
    if (dialog) dialog.close();
    else if (wentBack) history.back();
  });

  function open(link, target, answer) {
    const dialog = make("dialog", { className: "drawer" });
    const head = make("header");
    const title = make("h2");
    const body = answer.querySelector(".prose").cloneNode(true);
    title.append(...answer.querySelector("summary").cloneNode(true).childNodes);
    head.append(title, make("button", { textContent: "Close", onclick: () => dialog.close() }));
    const claim = link.matches(".cell") && link.closest("tr").querySelector(".claim");
    if (claim) {
      const about = make("p");
      about.append(make("span", { className: link.className, innerText: link.lastChild.data }), claim.cloneNode(true));
      head.append(about);
    }
    const wanted = link.dataset.also?.split(" ") ?? [target.dataset.said];
    for (const said of body.querySelectorAll("[data-said]")) {
      if (wanted.includes(said.dataset.said)) said.replaceWith(make("mark", { textContent: said.textContent }));
      else said.removeAttribute("id");
    }
    Object.assign(body, { tabIndex: 0, autofocus: true }); // so that the arrow keys scroll it
    dialog.ariaLabel = `The answer of ${title.firstChild.textContent}`;
    dialog.append(head, body);
    dialog.onclose = () => dialog.remove();
    dialog.onclick = (event) => event.target === dialog && dialog.close();
    document.body.append(dialog);
    showOverPage(dialog);
    const mark = body.querySelector("mark");
    if (mark) body.scrollTop = mark.getBoundingClientRect().top - body.getBoundingClientRect().top - body.clientHeight / 4;
  }

  document.addEventListener("click", (event) => {
    const opener = event.target.closest("[data-opens]");
    if (opener) return showOverPage(document.getElementById(opener.dataset.opens));
    const link = event.target.closest("a[href^='#']");
    const target = link && document.getElementById(link.getAttribute("href").slice(1));
    const answer = target?.closest(".answer");
    if (!answer || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    open(link, target, answer);
  });

  // Paper cannot be unfolded.
  let folded = [];
  addEventListener("beforeprint", () => {
    folded = [...document.querySelectorAll(".fold:not([open]), .answer:not([open], .repeated)")];
    for (const each of folded) each.open = true;
  });
  addEventListener("afterprint", () => folded.forEach((each) => (each.open = false)));
})();
