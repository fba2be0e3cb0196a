// Counts POST requests in every place where an app can keep data.
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";

const { DATA_DIR, HOME, TMPDIR, PORT } = process.env;
const files = [`${DATA_DIR}/count`, "beside.txt", "seed.txt", `${HOME}/count`, `${TMPDIR}/count`];
const read = (file) => (existsSync(file) ? Number(readFileSync(file, "utf8")) : 0);
let memory = 0;

createServer((request, response) => {
  const { pathname, searchParams } = new URL(request.url, "http://app");
  if (pathname === "/crash") throw new Error("asked to crash");
  if (pathname === "/env") return response.end(process.env[searchParams.get("name")]);
  if (pathname === "/address") return response.end(request.socket.server.address().address);
  if (pathname === "/redirect") return response.writeHead(302, { location: searchParams.get("to") }).end();
  if (pathname === "/loop") return response.writeHead(307, { location: "/loop" }).end();
  if (pathname === "/huge") return response.end(Buffer.alloc(9 << 20));
  if (pathname === "/echo") return request.pipe(response.setHeader("x-type", request.headers["content-type"] ?? ""));
  if (request.method === "POST") {
    memory += 1;
    for (const file of files) writeFileSync(file, String(read(file) + 1));
  }
  response.end([memory, ...files.map(read)].join(" "));
}).listen(PORT, () => console.log("counting"));
