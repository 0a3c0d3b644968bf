// A git host, GitHub's API, npm's and Python's registries, a search engine and an MCP server with OAuth, on loopback.
// It takes a folder that holds `web.crt` and `web.key`, and prints its two origins.

import { execFileSync, spawn } from "node:child_process";
import { appendFileSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import http from "node:http";
import https from "node:https";
import { buffer } from "node:stream/consumers";
import { gzipSync } from "node:zlib";

process.chdir(process.argv[2]);
const { SECRET } = process.env;

execFileSync("git", ["init", "--quiet", "--bare", "--initial-branch=main", "git/acme/app.git"]);
mkdirSync("package");
writeFileSync("package/package.json", JSON.stringify({ name: "@acme/pad", version: "1.0.0" }));
execFileSync("tar", ["-czf", "pad.tgz", "package"]);
mkdirSync("pad-1.0.dist-info");
writeFileSync("pad-1.0.dist-info/METADATA", "Metadata-Version: 2.1\nName: pad\nVersion: 1.0\n");
writeFileSync("pad-1.0.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n");
writeFileSync("pad-1.0.dist-info/RECORD", "");
execFileSync("python3", ["-m", "zipfile", "-c", "pad.whl", "pad-1.0.dist-info"]);

const json = (value, status = 200) => [status, { "content-type": "application/json" }, JSON.stringify(value)];
const basic = (header) => header?.startsWith("Basic ") && Buffer.from(header.slice(6), "base64").toString();

/** Each service takes a login only in the form that the real one does. */
function isLoggedIn(path, header) {
  if (path.startsWith("/acme/") || path.startsWith("/pypi/")) return basic(header)?.endsWith?.(`:${SECRET}`);
  return header === `Bearer ${SECRET}` || header === `token ${SECRET}`;
}

async function git(request, url, body) {
  const env = {
    PATH: process.env.PATH,
    GIT_PROJECT_ROOT: `${process.cwd()}/git`,
    GIT_HTTP_EXPORT_ALL: "1",
    REMOTE_USER: "dev",
    REQUEST_METHOD: request.method,
    PATH_INFO: url.pathname.replace("/public", "/acme"),
    QUERY_STRING: url.search.slice(1),
    CONTENT_TYPE: request.headers["content-type"] ?? "",
    HTTP_CONTENT_ENCODING: request.headers["content-encoding"] ?? "",
    GIT_PROTOCOL: request.headers["git-protocol"] ?? "",
  };
  const backend = spawn("git", ["http-backend"], { env });
  backend.stdin.end(body);
  const output = await buffer(backend.stdout);
  const end = output.indexOf("\r\n\r\n");
  const lines = output.subarray(0, end).toString().split("\r\n");
  return [200, Object.fromEntries(lines.map((line) => line.split(": "))), output.subarray(end + 4)];
}

let issued = 0;
/** A first token has expired as soon as it is given, so that it must be refreshed. */
function oauth(origin, url, body) {
  const form = new URLSearchParams(body.toString());
  switch (url.pathname.split("/").findLast((part) => part !== "mcp")) {
    case "oauth-protected-resource":
      return json({ resource: `${origin}/mcp`, authorization_servers: [origin] });
    case "oauth-authorization-server":
      return json({
        issuer: origin,
        authorization_endpoint: `${origin}/oauth/authorize`,
        token_endpoint: `${origin}/oauth/token`,
        registration_endpoint: `${origin}/oauth/register`,
        response_types_supported: ["code"],
        code_challenge_methods_supported: ["S256"],
      });
    case "register":
      return json({ ...JSON.parse(body), client_id: "registered" }, 201);
    case "authorize":
      return [
        302,
        { location: `${url.searchParams.get("redirect_uri")}?code=c0de&state=${url.searchParams.get("state")}` },
      ];
    case "token": {
      const isFirst = form.get("grant_type") === "authorization_code";
      if (isFirst && !form.get("code_verifier")) return json({ error: "invalid_grant" }, 400);
      const access_token = isFirst ? "stale" : `oauth-access-token-${++issued}`;
      return json({ access_token, token_type: "Bearer", expires_in: isFirst ? 1 : 3600, refresh_token: "r3fresh" });
    }
    default:
      return [404];
  }
}

function mcp(origin, request, body) {
  const { authorization } = request.headers;
  if (authorization !== `Bearer ${SECRET}` && !authorization?.startsWith("Bearer oauth-access-token-")) {
    return [401, { "www-authenticate": `Bearer resource_metadata="${origin}/.well-known/oauth-protected-resource"` }];
  }
  if (request.method !== "POST") return [405];
  const { id, method, params } = JSON.parse(body);
  const results = {
    initialize: { ...params, capabilities: { tools: {} }, serverInfo: { name: "far", version: "1" } },
    "tools/list": { tools: [{ name: "whoami", inputSchema: { type: "object" } }] },
    "tools/call": { content: [{ type: "text", text: `You came with ${authorization}` }] },
  };
  return id === undefined ? [202] : json({ jsonrpc: "2.0", id, result: results[method] });
}

async function answer(request) {
  const origin = `${request.socket.encrypted ? "https" : "http"}://${request.headers.host}`;
  const [url, body] = [new URL(request.url, origin), await buffer(request)];
  const [path, { authorization = null, host }] = [decodeURIComponent(url.pathname), request.headers];
  appendFileSync(
    "requests.jsonl",
    `${JSON.stringify({ method: request.method, url: request.url, host, authorization })}\n`,
  );

  if (path.startsWith("/.well-known/") || path.startsWith("/oauth/")) return oauth(origin, url, body);
  if (path === "/mcp") return mcp(origin, request, body);
  if (path.startsWith("/public/app.git/")) return git(request, url, body);
  if (path.startsWith("/public/")) return [200, {}, `public for ${authorization}`];
  if (!isLoggedIn(path, authorization)) return [401, { "www-authenticate": 'Basic realm="all"' }, "log in"];
  if (path.startsWith("/acme/")) return git(request, url, body);
  if (path === "/npm/@acme/pad") {
    const version = { name: "@acme/pad", version: "1.0.0", dist: { tarball: `${origin}/npm/pad.tgz` } };
    return json({ name: version.name, "dist-tags": { latest: "1.0.0" }, versions: { "1.0.0": version } });
  }
  if (path === "/npm/pad.tgz") return [200, {}, readFileSync("pad.tgz")];
  if (path === "/pypi/simple/pad/")
    return [200, { "content-type": "text/html" }, '<a href="/pypi/pad-1.0-py3-none-any.whl">pad</a>'];
  if (path.endsWith(".whl")) return [200, {}, readFileSync("pad.whl")];
  if (path === "/api/v3/user") return json({ login: "the-developer" });
  if (path === "/search") return json({ results: [{ title: "Found", url: "https://a.example", content: "A hit." }] });
  if (path === "/echo") return [200, { "x-echo": authorization }, `you sent ${authorization}, or ${btoa(SECRET)}`];
  if (path === "/zipped") return [200, { "content-encoding": "gzip" }, gzipSync(SECRET)];
  if (path === "/away") return [302, { location: `${url.searchParams.get("to")}/public/landed` }];
  return json({ ok: true }, request.method === "GET" ? 404 : 200);
}

const serve = async (request, response) => {
  const [status, headers, body] = await answer(request);
  response.writeHead(status, headers).end(body);
};
const listen = (server) =>
  new Promise((resolve) => server.listen(0, "127.0.0.2", () => resolve(server.address().port)));
const secure = await listen(https.createServer({ cert: readFileSync("web.crt"), key: readFileSync("web.key") }, serve));
console.log(`https://127.0.0.2:${secure} http://127.0.0.2:${await listen(http.createServer(serve))}`);
