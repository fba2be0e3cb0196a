// Serves the workshop page and its orders, and echoes what is sent to it.

import { readFileSync } from "node:fs";
import { createServer } from "node:http";

const orders = readFileSync("orders.json");
console.log(`Serving ${orders.length} bytes of orders`);

createServer((request, response) => {
  if (request.method !== "GET") return request.pipe(response);
  const [body, type] =
    request.url === "/orders" ? [orders, "application/json"] : [readFileSync("index.html"), "text/html"];
  return response.writeHead(200, { "content-type": type }).end(body);
}).listen(Number(process.env.PORT), "127.0.0.1");
