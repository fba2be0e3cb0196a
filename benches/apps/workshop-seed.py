"""Usage: seed.py ROWS. Writes that many orders to an SQLite file beside the app."""

import sqlite3
import sys

with sqlite3.connect("orders.sqlite") as db:
    db.execute("create table if not exists orders (id integer primary key, customer text)")
    db.executemany("replace into orders values (?, ?)", ((n, f"Customer {n}") for n in range(int(sys.argv[1]))))
