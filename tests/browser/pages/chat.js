// A chat page that does what `plan` says. tests/browser/chat_site.py describes a plan.
const $ = (css) => document.querySelector(css);
const pause = (seconds) => new Promise((resolve) => setTimeout(resolve, seconds * 1000));
const post = (verb, body) => fetch(`/${plan.name}/${verb}`, { method: "POST", body: JSON.stringify(body) });
const add = (parent, html) => {
  parent.insertAdjacentHTML("beforeend", html);
  return parent.lastElementChild;
};
document.title = plan.title ?? `chat-${plan.name}`;

let editor;
if (plan.editor === "contenteditable") {
  const box = add($("#editor"), '<div id="box" contenteditable></div>');
  editor = { read: () => box.textContent, clear: () => box.replaceChildren() };
} else if (plan.editor === "textarea") {
  const box = add($("#editor"), '<textarea id="box"></textarea>');
  editor = { read: () => box.value, clear: () => (box.value = "") };
} else {
  editor = mount($("#editor"));
}

let attached = null;
const attachLongPastes = (uploadSeconds) =>
  document.addEventListener(
    "paste",
    async (event) => {
      event.preventDefault();
      event.stopPropagation();
      const text = event.clipboardData.getData("text/plain");
      add($("#chips"), '<span data-testid="attachment-chip">Pasted text.txt</span>');
      $("#send").disabled = true;
      await pause(uploadSeconds);
      attached = text;
      $("#send").disabled = false;
    },
    true,
  );

// Its menu opens on pointerdown, as those of the Radix library do. An item that is an array is a submenu.
const addPicker = (id, label, items, relabel = (item) => item) => {
  const button = add($("header"), `<button id="${id}">${label}</button>`);
  const close = () => document.querySelectorAll('[role="menu"]').forEach((menu) => menu.remove());
  const open = (entries) => {
    const menu = add(document.body, '<div role="menu"></div>');
    for (const entry of entries) {
      const [title, inner] = Array.isArray(entry) ? entry : [entry];
      const item = add(menu, `<div role="menuitem"><div>${title}</div><div>Smarter than GPT-5</div></div>`);
      if (inner) item.ariaHasPopup = "menu";
      item.onclick = () => (inner ? open(inner) : ((button.textContent = relabel(title, button.textContent)), close()));
    }
  };
  button.onpointerdown = () => pause(0.2).then(() => open(items));
  document.addEventListener("keydown", (event) => event.key === "Escape" && close());
};

const showUser = (text) => {
  add($("#log"), '<div class="turn"><div class="user"></div><button class="copy">Copy</button></div>');
  $("#log").lastElementChild.firstChild.textContent = text;
};

async function play(steps) {
  let bot;
  const text = () => (bot ??= add($("#log"), '<div class="bot"><div class="text"></div></div>')).firstChild;
  const verbs = {
    busy: (on) => ($("#stop").hidden = !on),
    html: (html) => (text().innerHTML += html),
    text: (more) => (text().textContent += more),
    next: () => (bot = undefined),
    done: (source) => (add(text().parentElement, '<button class="copy">Copy</button>').onclick = () => copy(source)),
    pause,
    hold: () => post("hold", null),
    run: (code) => (0, eval)(code),
  };
  for (const [verb, value] of steps) await verbs[verb](value);
}

const copy = (source) => source && navigator.clipboard.writeText(source);

$("#send").onclick = async () => {
  const text = attached ?? plan.cut.reduce((kept, [from, to]) => kept.slice(0, from) + kept.slice(to), editor.read());
  const labels = [...$("header").children].map((el) => el.value || el.ariaPressed || el.textContent);
  const sending = post("send", { text, labels });
  if (plan.deaf) return;
  editor.clear();
  $("#chips").replaceChildren();
  showUser(attached ? "Pasted text.txt" : plan.fold ? `${text.slice(0, plan.fold)}… Show more` : text);
  const { address, steps } = await (await sending).json();
  if (plan.address === "load") return location.assign(address);
  if (plan.address === "push") history.pushState(null, "", address);
  await play(steps);
};

(0, eval)(plan.on_load);
if (plan.conversation) {
  showUser(plan.conversation.text);
  play(plan.conversation.steps);
}
