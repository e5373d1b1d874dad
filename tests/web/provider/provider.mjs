// node provider.mjs PORT SECRET REDIRECT_URI. Its sign-in form takes "SUBJECT EMAIL [unverified]" and any password.
import Provider from "oidc-provider";

const [port, secret, redirect] = process.argv.slice(2);
const provider = new Provider(`http://localhost:${port}`, {
  clients: [{ client_id: "mhmodels", client_secret: secret, redirect_uris: [redirect] }],
  claims: { email: ["email", "email_verified"], profile: ["name"] },
  pkce: { required: () => true },
  findAccount: (_, sub) => ({
    accountId: sub,
    claims: () => ({ sub, email: sub.split(" ")[1], email_verified: !sub.endsWith("unverified") }),
  }),
});
provider.listen(Number(port), "localhost", () => console.log("listening"));
