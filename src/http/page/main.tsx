import { render } from "preact";
import { useEffect, useMemo, useState } from "preact/hooks";
import { Client } from "./client.js";
import { Shell } from "./shell.js";
import { restoreTheme } from "./theme.js";
import { SignIn } from "./views/sign-in.js";

const STORED = "pillarline-token";

/** A sign-in link's token leaves the address at once, so that a copied address holds no secret. */
function currentToken(): string | null {
  const linked = new URLSearchParams(location.hash.slice(1)).get("token");
  if (linked) {
    localStorage.setItem(STORED, linked);
    history.replaceState(null, "", "#/");
  }
  return localStorage.getItem(STORED);
}

function Page() {
  const [token, setToken] = useState(currentToken);
  const [refusal, setRefusal] = useState<string>();
  const client = useMemo(() => (token === null ? undefined : new Client(token)), [token]);

  useEffect(() => {
    const follow = () => setToken(currentToken());
    // `storage` tells of a sign-in or a sign-out in another tab.
    addEventListener("storage", follow);
    addEventListener("hashchange", follow);
  }, []);

  const signIn = (typed: string) => {
    localStorage.setItem(STORED, typed);
    setToken(typed);
  };
  const signOut = (reason?: string) => {
    localStorage.removeItem(STORED);
    setToken(null);
    setRefusal(reason);
  };
  return client ? (
    <Shell key={token} client={client} signOut={signOut} />
  ) : (
    <SignIn refusal={refusal} signIn={signIn} />
  );
}

restoreTheme();
render(<Page />, document.getElementById("page") as HTMLElement);
