"""Keeps its SQLite database open in WAL mode, so that its rows are not yet in the main file."""

import os
import sqlite3
from http.server import BaseHTTPRequestHandler
from socketserver import TCPServer

database = sqlite3.connect(os.path.join(os.environ.get("SHOP_DIR", os.environ["DATA_DIR"]), "shop.data"))
database.executescript("""
    PRAGMA journal_mode = WAL;
    CREATE TABLE IF NOT EXISTS items (id INTEGER PRIMARY KEY, name TEXT);
    INSERT OR IGNORE INTO items VALUES (1, 'seed');
""")


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        with database:
            database.execute("INSERT INTO items (name) VALUES (?)", [self.path[1:]])
        self.send_response(201)
        self.end_headers()


# It sets no SO_REUSEADDR, so it cannot bind a port that it has just used.
TCPServer((os.environ["HOST"], int(os.environ["PORT"])), Handler).serve_forever()
