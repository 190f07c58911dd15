"""Makes a trace fit to publish: small, and with nothing in it of the machine that made it."""

import sqlite3
from contextlib import closing
from pathlib import Path

ANONYMOUS_UUID = "GPU-00000000-0000-0000-0000-000000000000"
COLUMNS_WITH_PATHS = [("process", "value"), ("strings", "text"), ("modules", "path"), ("resolved_lines", "file")]


def anonymize(trace: Path, directories: dict[str, str]) -> None:
    """`directories` maps each directory of this machine to the name that takes its place."""
    with closing(sqlite3.connect(trace, isolation_level=None)) as db:
        db.execute("PRAGMA journal_mode = DELETE")
        (host,) = db.execute("SELECT value FROM process WHERE key = 'host'").fetchone()
        db.execute("UPDATE process SET value = replace(value, ?, 'host') WHERE key IN ('host', 'run')", (host,))
        db.execute("DELETE FROM process WHERE key IN ('directory', 'cupti_path')")
        db.execute("UPDATE devices SET probe = replace(probe, uuid, ?1), uuid = ?1", (ANONYMOUS_UUID,))
        for old in sorted(directories, key=len, reverse=True):
            for table, column in COLUMNS_WITH_PATHS:
                db.execute(
                    f"UPDATE {table} SET {column} = replace({column}, ?1, ?2) WHERE instr({column}, ?1)",
                    (old + "/", directories[old]),
                )
        # Most tables hold a few rows, and each takes a page. Rewriting the file also drops the old text.
        db.execute("PRAGMA page_size = 1024")
        db.execute("VACUUM")
