import { registerPlainText } from "@lexical/plain-text";
import { $getRoot, createEditor } from "lexical";

window.mount = (element) => {
  Object.assign(element, { id: "box", contentEditable: "true" });
  const editor = createEditor();
  editor.setRootElement(element);
  registerPlainText(editor);
  return {
    read: () => editor.read(() => $getRoot().getTextContent()),
    clear: () => editor.update(() => $getRoot().clear()),
  };
};
