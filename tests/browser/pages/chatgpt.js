// The controls of chatgpt.com as other projects' source describes them, added to the test chat.
const STOPS = ["Instant", "Medium", "High", "Extra High", "Pro"];

// The labels that are sent to the test's server come from the header, so the true state is kept there, unseen.
const tracked = (value) => Object.assign(add($("header"), "<input hidden>"), { value });

// One pill opens a menu with the tiers' slider. The models are in a view that replaces it, or in a submenu.
const addPill = ({ label, last = 4, nested = false, models = ["GPT-5.6 Sol", "GPT-5.5"], keeps = true }) => {
  const [model, tier] = [tracked(models[0] ?? "unnamed"), tracked("Medium")];
  const pill = add($("form"), '<button type="button" class="__composer-pill" aria-haspopup="menu"></button>');
  const menus = () => [...document.querySelectorAll('[role="menu"]')];
  const relabel = () => (pill.textContent = label ?? (menus().length ? "Thinking effort" : tier.value));
  const close = (some) => (some.forEach((menu) => menu.remove()), relabel());
  const listModels = (menu) => {
    for (const name of models) {
      const item = add(menu, `<div role="menuitemradio" aria-checked="${name === model.value}">${name}</div>`);
      item.onclick = () => ((model.value = name), close(menus()));
    }
  };
  const open = () => {
    const menu = add(document.body, '<div role="menu"></div>');
    const opens = nested ? 'aria-haspopup="menu"' : 'aria-expanded="false"';
    add(menu, `<div role="menuitem" ${opens}>${tier.value}</div>`).onclick = () =>
      listModels(nested ? add(document.body, '<div role="menu"></div>') : (menu.replaceChildren(), menu));
    const power = add(menu, '<div role="menuitem" tabindex="0"><div data-model-picker-power-slider>Power</div></div>');
    const thumb = add(power.firstChild, `<span role="slider" aria-valuemin="0" aria-valuemax="${last}" hidden></span>`);
    thumb.ariaValueNow = STOPS.indexOf(tier.value);
    power.onkeydown = async ({ key }) => {
      const stop = Number(thumb.ariaValueNow) + { ArrowLeft: -1, ArrowRight: 1 }[key];
      if (!(stop >= 0 && stop <= last)) return;
      await pause(0.1);
      thumb.ariaValueNow = stop;
      if (keeps) tier.value = STOPS[stop];
    };
    relabel();
  };
  pill.onpointerdown = () => (menus().length ? close(menus()) : pause(0.2).then(open));
  document.addEventListener("keydown", ({ key }) => key === "Escape" && close(menus().slice(-1)));
  relabel();
};

// The switch between Chat and Work. Returns the function that sets the mode.
const addModes = ({ first, marked = true, stuck = false, workLabel = "Work with ChatGPT" }) => {
  const [mode, group] = [tracked(first), add(document.body, '<div role="radiogroup"></div>')];
  const set = (name) => {
    mode.value = name;
    for (const button of group.children) button.ariaChecked = button.textContent === name;
    $("#box").ariaLabel = name === "Work" ? workLabel : "Ask ChatGPT";
  };
  for (const [name, value] of Object.entries({ Chat: "chatgpt", Work: "work" })) {
    const button = add(group, `<button role="radio">${name}</button>`);
    if (marked) button.dataset.tppToggleValue = value;
    button.onclick = () => stuck || pause(0.3).then(() => ($("#box").replaceChildren(), set(name)));
  }
  set(first);
  return set;
};
