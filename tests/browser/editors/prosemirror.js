import { Editor } from "@tiptap/core";
import StarterKit from "@tiptap/starter-kit";

window.mount = (element) => {
  const editor = new Editor({ element, extensions: [StarterKit], editorProps: { attributes: { id: "box" } } });
  return { read: () => editor.getText({ blockSeparator: "\n" }), clear: () => editor.commands.clearContent() };
};
