// Runs oidc-provider on loopback, with the settings in the JSON file that is named.

import { readFileSync } from "node:fs";
import Provider from "oidc-provider";

const { port, keys, audience, programs, people, redirects } = JSON.parse(readFileSync(process.argv[2]));

const lifetime = (context) => Number(context.get("Lifetime") || 600);

const provider = new Provider(`http://127.0.0.1:${port}`, {
  jwks: { keys },
  clients: [
    {
      client_id: "console",
      token_endpoint_auth_method: "none",
      redirect_uris: redirects,
      grant_types: ["authorization_code", "refresh_token"],
    },
    ...Object.keys(programs).map((client_id) => ({
      client_id,
      client_secret: "secret",
      grant_types: ["client_credentials"],
      response_types: [],
    })),
  ],
  clientBasedCORS: () => true,
  findAccount: (_, sub) => ({ accountId: sub, claims: () => ({ sub }) }),
  extraTokenClaims: (_, token) => (token.accountId ? people[token.accountId] : programs[token.clientId]),
  issueRefreshToken: () => true,
  ttl: { ClientCredentials: lifetime, AccessToken: lifetime },
  features: {
    clientCredentials: { enabled: true },
    resourceIndicators: {
      defaultResource: () => audience,
      useGrantedResource: () => true,
      getResourceServerInfo: (_, audience) => ({ audience, scope: "openid", accessTokenFormat: "jwt" }),
    },
  },
});

provider.use(async (context, next) => {
  console.log(`asked for ${context.path}`);
  await next();
  // Its own pages would load a font from the internet.
  if (typeof context.body === "string") context.body = context.body.replace(/@import url\(.*?\);/g, "");
});
provider.listen(port, "127.0.0.1", () => console.log("listening"));
