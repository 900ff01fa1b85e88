// Drives node-postgres against the server that the PG* variables name, which holds schema.sql.
const assert = require("node:assert/strict");
const { after, test } = require("node:test");
const { Pool } = require("pg");

const pool = new Pool({ max: 4 });
after(() => pool.end());

test("values return as they were sent", async () => {
  const values = [true, -7, "1099511627776", 0.1, "it's é", Buffer.from([0, 255]), new Date(1704164645678), { a: [1] }, ["x", null], null];
  const text = "SELECT $1::bool, $2::int, $3::bigint, $4::float8, $5::text, $6::bytea, $7::timestamptz, $8::jsonb, $9::text[], $10::date";
  assert.deepEqual((await pool.query({ text, values, rowMode: "array" })).rows, [values]);
});

test("a named join runs on every connection of a pool", async () => {
  const text = "SELECT code, price FROM orders o JOIN parts p ON p.id = part WHERE o.id = $1";
  const results = await Promise.all(Array.from({ length: 20 }, (_, i) => pool.query({ name: "join", text, values: [10 + (i % 2)] })));
  const wanted = [{ code: "bolt", price: "1.25" }, { code: "écrou", price: "3.50" }];
  results.forEach((result, i) => assert.deepEqual(result.rows, [wanted[i % 2]]));
});

test("a script gives each statement's result", async () => {
  const results = await pool.query("BEGIN; UPDATE parts SET price = 0; SELECT count(*) FROM cheap; ROLLBACK");
  assert.deepEqual(results.map((result) => [result.command, result.rowCount]), [["BEGIN", null], ["UPDATE", 2], ["SELECT", 1], ["ROLLBACK", null]]);
  assert.deepEqual(results[2].rows, [{ count: "2" }]);
});

test("an error has its code and place", async () => {
  await assert.rejects(pool.query("SELECT 'é', nothing FROM parts"), { code: "42703", position: "13" });
  await assert.rejects(pool.query("INSERT INTO parts (id, code) VALUES ($1, $2)", [1, "twin"]), { code: "23505" });
});
