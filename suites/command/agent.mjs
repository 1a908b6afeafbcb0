import { json } from "node:stream/consumers";

const task = await json(process.stdin);
const guests = Number(task.input.match(/\d+/));
const call = { name: "book_table", arguments: { guests } };
const answer = await fetch(task.toolsUrl, { method: "POST", body: JSON.stringify(call) });
const { result } = await answer.json();
console.log(JSON.stringify({ output: `Table ${result.table} is booked for ${guests}.` }));
