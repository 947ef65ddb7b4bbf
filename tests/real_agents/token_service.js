// A login service whose refresh tokens work once. It serves plain HTTP, and as an HTTPS proxy it
// answers for every host itself. In the current folder it keeps `issued` and `refused`, with one
// line for each request to refresh.
const fs = require("node:fs");
const http = require("node:http");
const tls = require("node:tls");

// Long enough that a second program which does not wait its turn is caught.
const LATENCY_MS = 300;
let generation = 0;

function refresh(body) {
  const token = body.match(/refresh-\d+/)?.[0];
  if (token !== `refresh-${generation}`) {
    fs.appendFileSync("refused", `${token}\n`);
    return [400, { error: "invalid_grant" }];
  }
  generation += 1;
  fs.appendFileSync("issued", `access-${generation}\n`);
  const tokens = { access_token: `access-${generation}`, refresh_token: `refresh-${generation}` };
  return [200, { ...tokens, expires_in: 28800, scope: "user:inference user:profile" }];
}

const server = http.createServer(async (request, response) => {
  let body = "";
  for await (const chunk of request) body += chunk;
  const [status, answer] = request.url.endsWith("/token") ? refresh(body) : [404, {}];
  setTimeout(() => {
    response.writeHead(status, { "content-type": "application/json" });
    response.end(JSON.stringify(answer));
  }, LATENCY_MS);
});

const identity = { key: fs.readFileSync("key.pem"), cert: fs.readFileSync("certificate.pem") };
const secure = tls.createServer(identity, (socket) => server.emit("connection", socket));
server.on("connect", (_, socket) => {
  socket.on("error", () => socket.destroy());
  socket.write("HTTP/1.1 200 OK\r\n\r\n");
  secure.emit("connection", socket);
});
server.listen(0, "127.0.0.1", () => console.log(`http://127.0.0.1:${server.address().port}`));
