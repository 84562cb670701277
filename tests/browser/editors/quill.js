import Quill from "quill";

window.mount = (element) => {
  const quill = new Quill(element);
  quill.root.id = "box";
  quill.root.style.whiteSpace = "pre-wrap";
  // A Quill document always ends with a newline of its own.
  return { read: () => quill.getText().slice(0, -1), clear: () => quill.setText("") };
};
