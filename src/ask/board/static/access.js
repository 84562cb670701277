// The token is kept in this origin's storage. A cookie would be sent to every other port of this machine too.
const access = (() => {
  const token = () => localStorage.getItem("token") ?? "";
  const header = () => ({ Authorization: `Bearer ${token()}` });

  const here = new URL(location);
  const isLocked = () => document.getElementById("locked") !== null;
  if (here.searchParams.has("token")) {
    if (!isLocked()) localStorage.setItem("token", here.searchParams.get("token").trim());
    here.searchParams.delete("token");
    history.replaceState(null, "", here);
  }

  return {
    isLocked,
    fetch: (address, options) => fetch(address, { ...options, headers: header() }),

    // An event stream cannot have headers.
    events() {
      const address = new URL(location);
      address.searchParams.set("token", token());
      return new EventSource(address);
    },

    // A link cannot have them either, so it leads to the locked page, which then asks for the real one. That holds up
    // the load, so that the browser finds the real page when it restores the scroll or goes to a fragment.
    page() {
      const request = new XMLHttpRequest();
      request.open("GET", location.href, false);
      request.setRequestHeader("Authorization", header().Authorization);
      request.send();
      return request;
    },
  };
})();
