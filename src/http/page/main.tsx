import { render } from "preact";
import { useEffect, useMemo, useState } from "preact/hooks";
import { Client } from "./client.js";
import { Shell } from "./shell.js";
import { restoreTheme } from "./theme.js";
import { SignIn } from "./views/sign-in.js";

const STORED = "pillarline-token";

/** A sign-in link's token leaves the address at once, so that a copied address holds no secret. */
function takeLinkedToken(): string | null {
  const linked = new URLSearchParams(location.hash.slice(1)).get("token");
  if (linked) history.replaceState(null, "", "#/");
  return linked;
}

function Page() {
  const [token, setToken] = useState(() => localStorage.getItem(STORED));
  const [refusal, setRefusal] = useState<string>();
  const client = useMemo(() => (token === null ? undefined : new Client(token)), [token]);

  /** A token replaces the stored one only once it is known to be good. */
  const signIn = (given: string) =>
    new Client(given).whoami().then(
      () => {
        localStorage.setItem(STORED, given);
        setToken(given);
        setRefusal(undefined);
      },
      (error: Error) => setRefusal(error.message),
    );
  const signOut = (reason?: string) => {
    localStorage.removeItem(STORED);
    setToken(null);
    setRefusal(reason);
  };

  useEffect(() => {
    const follow = () => {
      const linked = takeLinkedToken();
      if (!linked) return setRefusal(undefined);
      dispatchEvent(new HashChangeEvent("hashchange"));
      void signIn(linked);
    };
    follow();
    addEventListener("hashchange", follow);
    // It tells of a sign-in or a sign-out in another tab.
    addEventListener("storage", () => setToken(localStorage.getItem(STORED)));
  }, []);

  return client ? (
    <Shell key={token} client={client} refusal={refusal} signOut={signOut} />
  ) : (
    <SignIn refusal={refusal} signIn={signIn} />
  );
}

restoreTheme();
render(<Page />, document.getElementById("page") as HTMLElement);
