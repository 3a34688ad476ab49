import { useRef, useState } from "preact/hooks";

export function Command({ text }: { readonly text: string }) {
  const code = useRef<HTMLElement>(null);
  const [label, setLabel] = useState("Copy");
  const copy = async () => {
    // Browsers give the clipboard only to https and localhost. Elsewhere, the user copies the selection.
    if (code.current) getSelection()?.selectAllChildren(code.current);
    if (isSecureContext) await navigator.clipboard.writeText(text);
    setLabel(isSecureContext ? "Copied" : "Selected");
  };
  return (
    <div class="command">
      <code ref={code}>{text}</code>
      <button
        type="button"
        onClick={() => copy().catch(() => setLabel("Selected"))}
        onBlur={() => setLabel("Copy")}
      >
        {label}
      </button>
    </div>
  );
}
