"""A ClickHouse shell: answers, as CSV, each statement that ends a line with a semicolon."""

import sys

from chdb.session import Session


def main() -> None:
    with Session(*sys.argv[1:]) as session:
        statement = ""
        for line in iter(sys.stdin.readline, ""):
            statement += line
            if line.endswith(";\n"):
                result = session.query(statement, "CSVWithNames")
                sys.stdout.buffer.write(result.bytes() if result is not None else b"")
                sys.stdout.buffer.flush()
                statement = ""


main()
