"""Drives psycopg 3 against the server that the PG* variables name, which holds schema.sql."""

import datetime
import decimal
import threading
import unittest
import uuid

import psycopg
from psycopg.types.json import Jsonb

VALUES = (
    True,
    -(2**40),
    0.1,
    decimal.Decimal("-1.25"),
    "it's é",
    b"\x00\xff",
    uuid.UUID(int=7),
    datetime.date(1969, 12, 31),
    datetime.time(23, 59, 1, 500),
    datetime.datetime(2024, 1, 2, 3, 4, 5, 6, tzinfo=datetime.UTC),
    datetime.timedelta(days=-2, microseconds=3),
    [1, None, 70000],
    None,
)


class Psycopg(unittest.TestCase):
    def setUp(self):
        self.conn = psycopg.connect()
        self.addCleanup(self.conn.close)

    def one(self, sql, *arguments, **options):
        return self.conn.execute(sql, arguments, **options).fetchone()

    def test_values_return_as_they_were_sent(self):
        for mark, binary in (("%t", False), ("%b", True), ("%s", False)):
            with self.subTest(mark):
                sql = "SELECT " + ", ".join([mark] * (len(VALUES) + 1))
                got = self.one(sql, *VALUES, Jsonb({"a": [1]}), binary=binary)
                self.assertEqual(got, (*VALUES, {"a": [1]}))

    def test_prepared_join(self):
        sql = "SELECT code FROM orders o JOIN parts p ON p.id = part WHERE o.id = %s"
        got = [self.one(sql, key, prepare=True) for key in (10, 11, 12) * 3]
        self.assertEqual(got, [("bolt",), ("écrou",), None] * 3)

    def test_a_savepoint_outlives_an_error(self):
        self.conn.execute("INSERT INTO parts (id, code) VALUES (3, 'nut')")
        with self.assertRaises(psycopg.errors.UniqueViolation), self.conn.transaction():
            self.conn.execute("INSERT INTO parts (id, code) VALUES (4, 'nut')")
        self.assertEqual(self.one("SELECT count(*) FROM parts"), (3,))

    def test_executemany_in_a_pipeline(self):
        cursor = self.conn.cursor()
        cursor.executemany("INSERT INTO shop.notes (body) VALUES (%s)", [(str(n),) for n in range(50)])
        self.assertEqual(cursor.rowcount, 50)
        self.assertEqual(self.one("SELECT sum(body::int) FROM shop.notes"), (1225,))

    def test_copy(self):
        rows = [(5, "a\tb"), (6, "\\N")]
        cursor = self.conn.cursor()
        with cursor.copy("COPY parts (id, code) FROM STDIN") as copy:
            for row in rows:
                copy.write_row(row)
        with cursor.copy("COPY (SELECT id, code FROM parts WHERE id > 2 ORDER BY id) TO STDOUT (FORMAT binary)") as copy:
            copy.set_types(["int4", "varchar"])
            self.assertEqual(list(copy.rows()), rows)

    def test_stream(self):
        self.assertEqual(sum(n for (n,) in self.conn.cursor().stream("SELECT generate_series(1, 10000)")), 50005000)

    def test_named_cursor(self):
        with self.conn.cursor("numbers") as cursor:
            cursor.execute("SELECT n FROM generate_series(1, %s) n ORDER BY n", [250])
            self.assertEqual(cursor.fetchmany(2), [(1,), (2,)])
            self.assertEqual([n for (n,) in cursor], list(range(3, 251)))

    def test_cancel(self):
        ended = threading.Event()

        def cancel():  # a request that comes before the query does nothing
            while not ended.wait(0.05):
                self.conn.cancel_safe()

        self.conn.autocommit = True
        thread = threading.Thread(target=cancel)
        thread.start()
        self.addCleanup(thread.join)
        self.addCleanup(ended.set)
        with self.assertRaises(psycopg.errors.QueryCanceled):
            self.one("SELECT count(*) FROM generate_series(1, 1000000) a, generate_series(1, 1000000) b WHERE a + b <> 7")

    def test_type_lookup(self):
        info = psycopg.types.TypeInfo.fetch(self.conn, "uuid")
        self.assertEqual((info.oid, info.array_oid), (2950, 2951))


if __name__ == "__main__":
    unittest.main()
