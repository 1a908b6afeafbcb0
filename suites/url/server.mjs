import { createServer } from "node:http";
import { json } from "node:stream/consumers";

const stock = { kettle: 7, toaster: 1, blender: 0 };

createServer(async (request, response) => {
  if (request.url === "/health") return response.end("ok");
  const task = await json(request);
  const item = Object.keys(stock).find((name) => task.input.includes(name));
  const tools = [{ name: "check_stock", arguments: { item }, result: stock[item] }];
  response.end(JSON.stringify({ output: `We have ${stock[item]} in stock.`, tools }));
}).listen(process.env.PORT, "127.0.0.1");
