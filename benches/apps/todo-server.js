// Serves the to-do app, and keeps its list in $DATA_DIR.

import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";

const list = `${process.env.DATA_DIR}/todos.json`;

const server = createServer(async (request, response) => {
  if (request.method === "PUT") writeFileSync(list, await text(request));
  if (request.url === "/api/todos") return response.end(existsSync(list) ? readFileSync(list) : "[]");
  const [file, type] = request.url === "/todo.js" ? ["todo.js", "text/javascript"] : ["index.html", "text/html"];
  return response.writeHead(200, { "content-type": type }).end(readFileSync(file));
});
server.listen(Number(process.env.PORT), "127.0.0.1", () => console.log(JSON.stringify(server.address())));
