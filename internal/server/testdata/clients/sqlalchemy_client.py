"""Drives SQLAlchemy and pandas against the server that the PG* variables name, which holds schema.sql."""

import unittest

import pandas as pd
import sqlalchemy as sa


class SQLAlchemy(unittest.TestCase):
    def setUp(self):
        self.engine = sa.create_engine("postgresql+psycopg://")
        self.addCleanup(self.engine.dispose)
        self.inspector = sa.inspect(self.engine)

    def test_names(self):
        self.assertLessEqual({"public", "shop"}, set(self.inspector.get_schema_names()))
        self.assertEqual(sorted(self.inspector.get_table_names()), ["orders", "parts"])
        self.assertEqual(self.inspector.get_table_names("shop"), ["notes"])
        self.assertEqual(self.inspector.get_view_names(), ["cheap"])
        self.assertIn("price <", self.inspector.get_view_definition("cheap"))
        self.assertFalse(self.inspector.has_table("notes"))

    def test_columns(self):
        columns = self.inspector.get_columns("parts")
        self.assertEqual(
            [(c["name"], c["type"].compile(self.engine.dialect), c["nullable"], c["default"]) for c in columns],
            [
                ("id", "INTEGER", False, None),
                ("code", "VARCHAR(8)", False, None),
                ("price", "NUMERIC(6, 2)", True, "1"),
                ("tags", "TEXT[]", True, None),
            ],
        )

    def test_keys(self):
        self.assertEqual(self.inspector.get_pk_constraint("orders")["constrained_columns"], ["id", "region"])
        self.assertEqual([u["column_names"] for u in self.inspector.get_unique_constraints("parts")], [["code"]])
        (key,) = self.inspector.get_foreign_keys("orders")
        self.assertEqual((key["constrained_columns"], key["referred_table"], key["referred_columns"]), (["part"], "parts", ["id"]))
        index, ordered = self.inspector.get_indexes("orders")
        self.assertEqual((index["name"], index["column_names"], index["unique"]), ("orders_by_part", ["part"], False))
        self.assertEqual((ordered["column_names"], ordered["column_sorting"]), (["at", "region"], {"at": ("desc", "nulls_last")}))
        self.assertEqual(ordered["dialect_options"]["postgresql_include"], ["part"])

    def test_a_join_of_reflected_tables(self):
        metadata = sa.MetaData()
        metadata.reflect(self.engine, views=True)
        orders, parts = metadata.tables["orders"], metadata.tables["parts"]
        query = sa.select(orders.c.region, parts.c.code).join_from(orders, parts).where(parts.c.price > 2)
        self.assertEqual(pd.read_sql(query, self.engine).to_numpy().tolist(), [["west", "écrou"]])

    def test_a_frame_returns_as_it_was_written(self):
        frame = pd.DataFrame(
            {
                "Whole number": [1, 2**40, -3],
                "real": [0.5, None, 1e300],
                "text": ["a", "it's", "é"],
                "flag": [True, False, True],
                "at": pd.to_datetime(["2024-01-02 03:04:05", None, "1969-12-31 00:00:00"]),
            }
        )
        for options in ({}, {"if_exists": "replace", "method": "multi"}):
            frame.to_sql("frame", self.engine, schema="shop", index_label="row", **options)
            got = pd.read_sql_table("frame", self.engine, schema="shop", index_col="row").sort_index()
            pd.testing.assert_frame_equal(got.rename_axis(None), frame, check_dtype=False)
        frame.to_sql("frame", self.engine, schema="shop", index_label="row", if_exists="append")
        self.assertEqual(pd.read_sql("SELECT count(*) FROM shop.frame", self.engine).iloc[0, 0], 6)
        sa.Table("frame", sa.MetaData(), schema="shop").drop(self.engine)


if __name__ == "__main__":
    unittest.main()
