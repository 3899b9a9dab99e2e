import { type ReactNode, useEffect, useId, useRef } from "react";
import { createPortal } from "react-dom";

interface Props {
  title: string;
  action: string;
  isDangerous?: boolean;
  children: ReactNode;
  /** It gets a function that gives each field's text. */
  onSubmit: (field: (name: string) => string) => void;
  /** Keeps it open after that, with what was typed, until its owner takes it away. */
  staysOpen?: boolean;
  onClose: () => void;
}

export function Dialog({
  title,
  action,
  isDangerous,
  staysOpen,
  children,
  onSubmit,
  onClose,
}: Props) {
  const dialog = useRef<HTMLDialogElement>(null);
  const heading = useId();
  useEffect(() => dialog.current?.showModal(), []);
  // Inside the sidebar it would take on its styles, and be hidden with it while it still blocks the page.
  return createPortal(
    <dialog ref={dialog} aria-labelledby={heading} onClose={onClose}>
      <form
        onSubmit={(event) => {
          event.preventDefault();
          const data = new FormData(event.currentTarget);
          onSubmit((name) => (data.get(name) as string).trim());
          if (!staysOpen) dialog.current?.close();
        }}
      >
        <h2 id={heading}>{title}</h2>
        {children}
        <footer>
          <button type="button" onClick={() => dialog.current?.close()}>
            Cancel
          </button>
          <button className={isDangerous ? "danger" : "primary"}>{action}</button>
        </footer>
      </form>
    </dialog>,
    document.body,
  );
}
