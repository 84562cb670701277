// Runs inside a chat page. It keeps nothing between calls, since the page may navigate at any moment.
async ({ verb, site, args }) => {
  const CONTROLS = 'button, [role="button"]';
  const NOTICES = '[role="alert"], [role="alertdialog"], [role="dialog"], dialog[open]';

  const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
  const visible = (el) =>
    el.checkVisibility({ visibilityProperty: true }) ||
    (getComputedStyle(el).display === "contents" && visible(el.parentElement));
  const shown = (css) => (css ? [...document.querySelectorAll(css)].filter(visible) : []);
  const within = (el, ...selectors) => selectors.some((css) => css && el.closest(css));
  const outermost = (els) => els.filter((el) => !els.some((other) => other !== el && other.contains(el)));
  const follows = (first, el) => Boolean(first.compareDocumentPosition(el) & Node.DOCUMENT_POSITION_FOLLOWING);
  const letters = (text) => text.replace(/\P{L}+/gu, "");
  const escaped = (text) => text.replace(/[&<>"]/g, (mark) => `&#${mark.charCodeAt(0)};`);
  const words = (el) => (el.innerText ?? el.textContent).trim();
  const outsideChat = (el) => !within(el, site.answer, site.user, site.composer, site.thinking);

  // A real click would take the desktop's focus. Menus open on any one of these events.
  const press = (el) => {
    for (const type of ["pointerdown", "mousedown", "pointerup", "mouseup", "click"]) {
      el.dispatchEvent(new PointerEvent(type, { bubbles: true, cancelable: true, pointerType: "mouse" }));
    }
  };

  // The composer

  const composer = () => {
    const EDITABLE = 'textarea, input[type="text"], [contenteditable]:not([contenteditable="false"])';
    const editable = (el) => (el.matches(EDITABLE) ? el : [...el.querySelectorAll(EDITABLE)].find(visible));
    return shown(site.composer).map(editable).find((el) => el && !el.disabled && !el.readOnly);
  };
  const editorOf = (el) =>
    Object.entries({
      textarea: "textarea, input",
      prosemirror: ".ProseMirror",
      quill: ".ql-editor",
      lexical: "[data-lexical-editor]",
      contenteditable: "*",
    }).find(([, css]) => el.matches(css))[0];
  const isBlock = (node) => /^(P|DIV|PRE|LI|UL|OL|H\d|BLOCKQUOTE)$/.test(node.nodeName);
  // innerText would double the blank lines. A block's last <br> only holds its line open.
  const typed = (node) => {
    if (node.nodeType === Node.TEXT_NODE) return node.data;
    if (node.nodeName === "BR") return node.nextSibling ? "\n" : "";
    if (node.matches?.("textarea, input")) return node.value;
    return [...node.childNodes].map((child, n) => (n && isBlock(child) ? "\n" : "") + typed(child)).join("");
  };
  const draft = () => (composer() ? typed(composer()) : "");
  const paste = (el, data) => {
    const clipboardData = new DataTransfer();
    for (const [type, value] of Object.entries(data)) clipboardData.setData(type, value);
    return !el.dispatchEvent(new ClipboardEvent("paste", { clipboardData, bubbles: true, cancelable: true }));
  };
  const sendButton = () => shown(site.send).findLast((el) => !el.closest(':disabled, [aria-disabled="true"]'));

  // The conversation

  const users = () => outermost(shown(site.user));
  const answers = () => outermost(shown(site.answer).filter((el) => !within(el, site.thinking)));
  const gist = (el) => letters(el.textContent).slice(0, 200);

  // The answers that follow our message. Where that cannot be seen, those that were not there before it was sent.
  const turn = ({ head, tail, before }) => {
    const fresh = users().slice(before?.users ?? 0);
    const ours = fresh.findLast((el) => [head, tail].some((end) => letters(el.textContent).includes(end)));
    const message = ours ?? fresh.at(before ? -1 : 0);
    const next = message && fresh[fresh.indexOf(message) + 1];
    const beforeNext = (el) => !next || follows(el, next);
    const old = [...(before?.answers ?? [])];
    const isNew = (el) => !old.includes(gist(el)) || !old.splice(old.indexOf(gist(el)), 1);
    const parts = answers().filter(message ? (el) => follows(message, el) && beforeNext(el) : isNew);
    const last = parts.at(-1);
    const others = [...users(), ...answers()].filter((el) => el !== last);
    const besideLast = (el) => {
      let shared = el;
      while (!shared.contains(last)) shared = shared.parentElement;
      return !others.some((other) => shared.contains(other));
    };
    // The user's message, an opening remark and each code block may have a copy button of their own.
    const belongs = (el) =>
      last && !within(el, "pre", site.thinking) && beforeNext(el) && (follows(last, el) || besideLast(el));
    return { message, ours: Boolean(ours), parts, belongs };
  };

  const isProse = (el) =>
    !el.matches(`svg, script, style, ${CONTROLS}`) &&
    !(site.thinking && el.matches(site.thinking)) &&
    getComputedStyle(el).display !== "none";
  const plain = (node) => {
    if (node.nodeType === Node.TEXT_NODE) return node.data;
    if (node.nodeType !== Node.ELEMENT_NODE || !isProse(node)) return "";
    const text = node.nodeName === "BR" ? "\n" : [...node.childNodes].map(plain).join("");
    return node.nodeName === "DIV" && node.nextSibling && !text.endsWith("\n") ? `${text}\n` : text;
  };
  const html = (node) => {
    if (node.nodeType === Node.TEXT_NODE) return escaped(node.data);
    if (node.nodeType !== Node.ELEMENT_NODE || !isProse(node)) return "";
    const tex = node.matches(".katex, .katex-display") && node.querySelector("annotation");
    if (tex) return escaped(node.matches(".katex") ? `$${tex.textContent}$` : `$$${tex.textContent}$$`);
    if (node.matches("pre")) {
      const code = node.querySelector("code") ?? node; // around it are the block's title and buttons
      const language = `${code.className} ${node.className}`.match(/language-[\w+#-]+/)?.[0] ?? "";
      return `<pre><code class="${language}">${escaped(plain(code))}</code></pre>`;
    }
    const tag = node.localName.includes("-") ? "div" : node.localName;
    const kept = ["href", "start", "alt", "colspan"].filter((name) => node.hasAttribute(name));
    const attributes = kept.map((name) => ` ${name}="${escaped(String(node[name] ?? node.getAttribute(name)))}"`);
    const inside = [...node.childNodes].map(html).join("");
    return `<${tag}${attributes.join("")}>${inside}${node.matches("br, hr, img, input") ? "" : `</${tag}>`}`;
  };
  // A page that shows the Markdown itself, unrendered, needs no converting.
  const part = (el) => {
    const markup = [...el.querySelectorAll(":not(span, div, br, svg *)")].filter(
      (child) => isProse(child) && !within(child, site.thinking),
    );
    return markup.length ? { html: html(el) } : { text: plain(el) };
  };

  // Short lines that the site itself shows, outside the conversation and the list of earlier ones.
  const furniture = () => {
    const lines = [];
    const walker = document.createTreeWalker(document.body ?? document, NodeFilter.SHOW_TEXT);
    for (let node; (node = walker.nextNode()); ) {
      const [line, el] = [node.data.trim(), node.parentElement];
      if (line && line.length < 300 && !within(el, "nav, aside, a") && outsideChat(el) && visible(el)) lines.push(line);
    }
    return lines.slice(0, 500);
  };

  // The pickers

  const label = (key) => {
    const el = shown(site[key])[0];
    if (!el) return null;
    if (el.matches("select")) return el.selectedOptions[0]?.text ?? null;
    const state = el.matches("input") ? String(el.checked) : (el.ariaPressed ?? el.ariaChecked);
    if (key === "effort_picker" && state) return state === "true" ? "on" : "off";
    return words(el).replace(/\s+/g, " ").slice(0, 200) || null;
  };
  const labels = () => ({ model_picker: label("model_picker"), effort_picker: label("effort_picker") });
  const select = (key) => shown(site[key]).find((el) => el.matches("select"));
  const options = (key) => (select(key) ? [...select(key).options] : shown(site.option));
  const title = (el) => (el.matches("option") ? el.text : words(el)).split("\n")[0].trim();
  // A slider's thumb may be hidden, and then the item that holds it is what shows and takes the keys.
  const holder = (thumb) => thumb.closest('[role="menuitem"]') ?? thumb.parentElement;
  const slider = () =>
    site.effort_slider && [...document.querySelectorAll(site.effort_slider)].find((el) => visible(holder(el)));

  const verbs = {
    // For each selector, how many elements it finds, or null if it is not CSS.
    count() {
      const count = (css) => {
        try {
          return shown(css).length;
        } catch {
          return null;
        }
      };
      return Object.fromEntries(Object.entries(site).map(([key, css]) => [key, count(css)]));
    },

    look() {
      const { message, ours, parts, belongs } = turn(args);
      const busy = shown(site.busy).length > 0;
      const sign = (key, counts = () => true) =>
        shown(site[key]).filter(counts).map((el) => words(el).slice(0, 300))[0];
      const editor = composer();
      const underWay = "head" in args && (busy || parts.some((el) => el.textContent.trim()));
      return {
        url: location.href,
        title: document.title,
        loaded: document.readyState === "complete",
        status: performance.getEntriesByType("navigation")[0]?.responseStatus ?? 0,
        editor: editor ? editorOf(editor) : null,
        like_a_chat: Boolean(editor) || shown("textarea, [contenteditable]").length > 0,
        has_draft: Boolean(editor && (editor.value ?? editor.textContent).trim()),
        can_send: Boolean(sendButton()),
        wrong_mode: shown(site.wrong_mode).length > 0,
        attachments: shown(site.attachment).length,
        before: { users: users().length, answers: answers().map(gist) },
        message: Boolean(message),
        ours,
        parts: parts.map(part),
        busy,
        done: shown(site.done).some(belongs),
        signs: {
          signed_out: sign("signed_out", outsideChat),
          challenge: sign("challenge", outsideChat),
          limit: sign("limit"),
          error: sign("error"),
        },
        asks_password: shown('input[type="password"]').length > 0,
        notices: shown(NOTICES).filter(outsideChat).map(words).filter((text) => text.length < 600),
        furniture: underWay ? [] : furniture(),
      };
    },

    async insert() {
      const el = composer();
      if (!el) return;
      const [text, editor] = [args.text, args.editor ?? editorOf(el)];
      el.focus();
      if (el.matches("textarea, input")) {
        // React ignores a value that is assigned through its own setter.
        Object.getOwnPropertyDescriptor(Object.getPrototypeOf(el), "value").set.call(el, text);
        el.dispatchEvent(new Event("input", { bubbles: true }));
        return;
      }
      if (el.textContent) {
        getSelection().selectAllChildren(el); // a draft that the site restored
        await pause(100); // editors learn of the selection from an event
        document.execCommand("delete");
        await pause(100);
      }
      const data = { "text/plain": text };
      if (editor === "prosemirror") {
        // Its plain paste drops blank lines. Marked as its own slice, HTML keeps them, the indentation and `**`.
        const paragraph = (line, n) => `<p${n ? "" : ' data-pm-slice="1 1 []"'}>${escaped(line)}</p>`;
        data["text/html"] = text.split("\n").map(paragraph).join("");
      }
      if (!paste(el, data)) {
        // Nothing handled the paste, so the element's own content is all that there is.
        el.style.whiteSpace = "pre-wrap";
        el.textContent = text;
        el.dispatchEvent(new InputEvent("input", { bubbles: true, inputType: "insertFromPaste" }));
      }
    },

    draft,
    labels,

    leaveMode: () => shown(site.chat_mode).slice(0, 1).forEach(press),

    // One step, so that the draft, the mode and the labels cannot change between being read and being sent.
    send() {
      const [button, seen] = [sendButton(), labels()];
      if (!button || draft() !== args.draft || shown(site.wrong_mode).length) return null;
      press(button);
      return seen;
    },

    message: () => turn(args).message?.textContent ?? null,

    // What the turn's copy button would copy. The person's clipboard is neither read nor written.
    async copy() {
      const button = shown(site.copy_button).findLast(turn(args).belongs);
      if (!button) return null;
      const copied = new Promise((resolve) => {
        const write = async ([item]) => resolve((await item.getType("text/plain")).text());
        Object.assign(navigator.clipboard ?? {}, { write, writeText: async (text) => resolve(text) });
        document.execCommand = () => {
          resolve(document.activeElement.value ?? String(getSelection()));
          return true;
        };
      });
      press(button);
      return Promise.race([copied, pause(1000).then(() => null)]);
    },

    menu() {
      const thumb = slider();
      const [stop, last] = ["now", "max"].map(
        (name) => thumb && parseInt(thumb.getAttribute(`aria-value${name}`)) - (thumb.ariaValueMin ?? 0),
      );
      return {
        options: options(args.key).map((el) => ({ title: title(el), submenu: within(el, site.submenu) })),
        checked: shown(site.chosen_model).map((el) => title(el).slice(0, 200)),
        slider: Number.isInteger(stop) && Number.isInteger(last) ? { stop, last } : null,
      };
    },

    focusSlider() {
      const thumb = slider();
      const takers = !thumb ? [] : thumb.ariaHidden === "true" ? [holder(thumb), thumb] : [thumb, holder(thumb)];
      return takers.some((el) => (el.focus(), document.activeElement === el));
    },

    open() {
      if (!select(args.key)) shown(site[args.key]).slice(0, 1).forEach(press);
    },

    pick() {
      const [option, list] = [options(args.key)[args.index], select(args.key)];
      if (!list) return option && press(option);
      list.selectedIndex = args.index;
      for (const type of ["input", "change"]) list.dispatchEvent(new Event(type, { bubbles: true }));
    },
  };
  return verbs[verb]();
}
