import { useEffect, useRef } from "preact/hooks";
import { Notice } from "../parts/states.js";
import { sentence } from "../words.js";

interface Props {
  readonly refusal: string | undefined;
  readonly signIn: (token: string) => void;
}

export function SignIn({ refusal, signIn }: Props) {
  const input = useRef<HTMLInputElement>(null);
  useEffect(() => {
    document.title = "Sign in · pillarline";
    input.current?.focus();
  }, []);
  const submit = (event: Event) => {
    event.preventDefault();
    signIn(input.current?.value.trim() ?? "");
    input.current?.form?.reset();
  };
  return (
    <main>
      <form class="sign-in card stack" onSubmit={submit}>
        <h1 class="row">
          <img src="icon.svg" alt="" width="28" height="28" /> Sign in to pillarline
        </h1>
        {refusal && <Notice tone="bad">{sentence(refusal)}</Notice>}
        <label class="field">
          Token
          <input ref={input} type="password" required pattern="[ -~]+" autocomplete="current-password" />
        </label>
        <button type="submit" class="primary">
          Sign in
        </button>
        <p class="muted">
          Use an admin or a viewer token, or open the link that <code>pillarline serve</code> printed. To make
          a token, run <code>pillarline token issue --role viewer</code>.
        </p>
      </form>
    </main>
  );
}
