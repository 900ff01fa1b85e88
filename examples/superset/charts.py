"""Has Superset chart a join through both of its connections, at each of its time grains.

scripts/superset.sh runs this. The points are checked against pandas' own join and buckets.
"""

import json
import os
import sys
import time

import pandas as pd
import psycopg2
import requests

SUPERSET = f"http://127.0.0.1:{os.environ['SUPERSET_PORT']}"
JOIN = "SELECT v.{0}, s.region, v.seconds FROM visits v JOIN sites s ON s.id = v.site"
# Each connection's address, its name for the schema, and its name for the time column.
CONNECTIONS = {
    "PostgreSQL": (f"postgresql://tenon@{os.environ['PGHOST']}:{os.environ['PGPORT']}/tenon", "public", "at"),
    "Druid": (f"druid://{os.environ['TENON_HTTP']}/druid/v2/sql", "druid", "__time"),
}
METRIC = {"expressionType": "SIMPLE", "aggregate": "SUM", "column": {"column_name": "seconds"}, "label": "total"}
START, END = "2025-01-03", "2025-04-10"

session = requests.Session()


def call(method, path, body=None):
    reply = session.request(method, f"{SUPERSET}/api/v1/{path}", json=body)
    if not reply.ok:
        raise RuntimeError(f"{path}: {reply.status_code} {reply.text}")
    return reply.json()


def log_in():
    for _ in range(120):
        try:
            session.get(f"{SUPERSET}/health")
            break
        except requests.ConnectionError:
            time.sleep(1)
    token = call("POST", "security/login", {"username": "admin", "password": "admin", "provider": "db"})
    session.headers["Authorization"] = f"Bearer {token['access_token']}"
    session.headers["X-CSRFToken"] = call("GET", "security/csrf_token/")["result"]


def joined_rows():
    with psycopg2.connect("") as connection, connection.cursor() as cursor:
        cursor.execute("SELECT id, region FROM sites")
        regions = dict(cursor.fetchall())
        cursor.execute("SELECT at, site, seconds FROM visits")
        rows = pd.DataFrame(cursor.fetchall(), columns=["at", "site", "seconds"])
    rows["region"] = rows["site"].map(regions)
    return rows[(rows["at"] >= START) & (rows["at"] < END)]


def buckets(times, grain):
    periods = {"P1W": "W", "P1M": "M", "P3M": "Q", "P1Y": "Y"}
    if grain in periods:
        return times.dt.to_period(periods[grain]).dt.start_time
    if "/" not in grain:
        return times.dt.floor(pd.Timedelta(grain))
    # Superset's weeks from Sunday to Saturday, named by their last day or their first.
    weeks = times.dt.to_period("W-SAT").dt
    return weeks.end_time.dt.floor("D") if grain.startswith("P1W/") else weeks.start_time


def points(dataset, column, grain):
    axis = {"columnType": "BASE_AXIS", "expressionType": "SQL", "sqlExpression": column, "label": column}
    query = {
        "columns": [{**axis, "timeGrain": grain}, "region"],
        "metrics": [METRIC],
        "filters": [{"col": column, "op": "TEMPORAL_RANGE", "val": f"{START} : {END}"}],
        "series_columns": ["region"],
        "series_limit": 5,
    }
    result = call("POST", "chart/data", {"datasource": {"id": dataset, "type": "table"}, "queries": [query]})
    return {(pd.Timestamp(row[column], unit="ms"), row["region"]): row["total"] for row in result["result"][0]["data"]}


def check(name, rows):
    """Yields what is wrong with one connection."""
    uri, schema, column = CONNECTIONS[name]
    call("POST", "database/test_connection/", {"database_name": name, "sqlalchemy_uri": uri})
    database = call("POST", "database/", {"database_name": name, "sqlalchemy_uri": uri})["id"]
    tables = call("GET", f"database/{database}/tables/?q=(schema_name:{schema})")["result"]
    if not {"sites", "visits"} <= {table["value"] for table in tables}:
        yield f"it lists the tables {tables}"
    described = call("GET", f"database/{database}/table_metadata/?name=visits&schema={schema}")
    if [c["name"] for c in described["columns"]] != [column, "site", "seconds"]:
        yield f"visits has the columns {described['columns']}"

    source = {"database": database, "schema": schema, "table_name": f"{name} visits", "sql": JOIN.format(column)}
    dataset = call("POST", "dataset/", source)["id"]
    grains = [grain for grain, _ in call("GET", f"dataset/{dataset}")["result"]["time_grain_sqla"] if grain]
    view = call("POST", "dataset/", {"database": database, "schema": "reports", "table_name": "stays"})["id"]
    for source, axis, grain in [(view, "__time", "P1D")] + [(dataset, column, grain) for grain in grains]:
        want = rows.groupby([buckets(rows["at"], grain), "region"])["seconds"].sum().to_dict()
        if points(source, axis, grain) != want:
            yield f"the points of {grain} are wrong in dataset {source}"
    call("DELETE", f"dataset/{view}")  # the other connection needs its name

    # Only PostgreSQL's connection heeds the schema that is chosen in SQL Lab.
    stays = "stays" if name == "PostgreSQL" else "reports.stays"
    counted = call("POST", "sqllab/execute/", {"database_id": database, "schema": "reports", "sql": f"SELECT count(*) AS n FROM {stays}"})
    if counted["data"] != [{"n": 500}]:
        yield f"SQL Lab gives {counted['data']}"

    look = {"viz_type": "echarts_timeseries_line", "x_axis": column, "time_grain_sqla": "P1W"}
    chart = {"slice_name": f"Through {name}", "viz_type": look["viz_type"], "datasource_type": "table"}
    params = json.dumps({**look, "metrics": [METRIC], "groupby": ["region"]})
    chart = call("POST", "chart/", {**chart, "datasource_id": dataset, "params": params})["id"]
    print(f"{name}, with {len(grains)} time grains: {SUPERSET}/explore/?slice_id={chart}")


log_in()
faults = [f"{name}: {fault}" for name in CONNECTIONS for fault in check(name, joined_rows())]
sys.exit("\n".join(faults) or None)
