"""Drives the HTTP port with pydruid. The arguments are the port and the password."""

import sys

import sqlalchemy as sa
from pydruid.client import PyDruid
from pydruid.db import connect
from pydruid.db.exceptions import ProgrammingError
from pydruid.utils import aggregators as agg
from pydruid.utils.dimensions import DimensionSpec, RegisteredLookupExtraction
from pydruid.utils.filters import Bound, Dimension, Filter
from pydruid.utils.having import Aggregation
from pydruid.utils.postaggregator import Field
from requests.exceptions import ChunkedEncodingError

PORT, PASSWORD = int(sys.argv[1]), sys.argv[2]


def check(got, want):
    if got != want:
        raise AssertionError(f"got {got!r}, want {want!r}")


def failure(kind, work):
    try:
        work()
    except kind as error:
        return str(error)
    raise AssertionError(f"no {kind.__name__}")


def native_queries():
    client = PyDruid(f"http://127.0.0.1:{PORT}", "druid/v2")
    client.set_basic_auth_credentials("tenon", PASSWORD)
    trips = {"datasource": "trips", "intervals": "2031-05-05/p1w"}
    sums = {"n": agg.count("id"), "fare": agg.doublesum("Fare")}

    days = client.timeseries(
        **trips,
        granularity="day",
        aggregations=sums,
        post_aggregations={"mean": Field("fare") / Field("n")},
        filter=(Dimension("zone") == "N") | Bound("id", "2", "2", ordering="numeric"),
    )
    check([day["result"]["mean"] for day in days], [15.0, None, 5.0])
    check(days[1]["timestamp"], "2031-05-06T00:00:00.000Z")

    top = client.topn(
        **trips,
        granularity="all",
        dimension=DimensionSpec("zone", "name", RegisteredLookupExtraction("zones")),
        metric="fare",
        threshold=1,
        aggregations=sums,
    )
    check(top[0]["result"], [{"name": "South", "n": 1, "fare": 20.0}])

    groups = client.groupby(
        **trips,
        granularity="all",
        dimensions=["zone"],
        aggregations={**sums, "ids": agg.cardinality(["id"])},
        filter=~Filter(type="in", dimension="id", values=["7"]),
        having=Aggregation("n") > 1,
    )
    check([g["event"] for g in groups], [{"zone": "N", "n": 2, "fare": 15, "ids": 2}])

    rows = client.scan(**trips, columns=["id"], filter=Dimension("zone") == "S")
    check(rows[0]["events"], [{"id": 2}])
    ends = client.time_boundary(datasource="trips")
    check(ends[0]["result"]["maxTime"], "2031-05-07T00:00:00.000Z")
    check(client.segment_metadata(**trips)[0]["columns"]["Fare"]["type"], "DOUBLE")
    absent = failure(OSError, lambda: client.time_boundary(datasource="none"))
    check("does not exist" in absent, True)


def db_api():
    login = {"host": "127.0.0.1", "port": PORT, "user": "tenon", "password": PASSWORD}
    for header in (False, True):
        cursor = connect(**login, header=header).cursor()
        cursor.execute(
            "SELECT __time AS t, Fare, %(s)s AS s FROM trips WHERE id = %(id)s",
            {"id": 2, "s": "it's \"}{\\"},
        )
        check([d[0] for d in cursor.description], ["t", "Fare", "s"])
        check(cursor.fetchall(), [("2031-05-05T02:00:00.000Z", 20.0, "it's \"}{\\")])

    series = "FROM generate_series(1, 30000) n"
    check(len(cursor.execute(f"SELECT n {series}").fetchall()), 30000)
    unknown = failure(ProgrammingError, lambda: cursor.execute("SELECT fare FROM trips"))
    check("INVALID_INPUT" in unknown, True)
    late = f"SELECT n / (n - 30000) {series}"
    failure(ChunkedEncodingError, lambda: cursor.execute(late).fetchall())


def dialect():
    engine = sa.create_engine(f"druid://tenon:{PASSWORD}@127.0.0.1:{PORT}/druid/v2/sql/")
    inspector = sa.inspect(engine)
    check("druid" in inspector.get_schema_names(), True)
    check(inspector.get_table_names("druid"), ["trips"])
    trips = sa.Table("trips", sa.MetaData(), schema="druid", autoload_with=engine)
    check(trips.columns.keys(), ["__time", "id", "zone", "Fare"])
    total = sa.func.sum(trips.c.Fare).label("total")
    query = sa.select(trips.c.zone, total).where(trips.c.id > 0)
    with engine.connect() as connection:
        # The inspector passes an argument that pydruid's has_table does not take.
        check(bool(engine.dialect.has_table(connection, "trips")), True)
        check(bool(engine.dialect.has_table(connection, "Trips")), False)
        rows = connection.execute(query.group_by(trips.c.zone).order_by(total).limit(5))
        check([tuple(row) for row in rows], [("N", 15.0), ("S", 20.0)])


native_queries()
db_api()
dialect()
