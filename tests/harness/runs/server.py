"""Serves its folder, and keeps a row for each POST beside one seed row. Each response counts them in a header."""
import os
import sqlite3
from http.server import HTTPServer, SimpleHTTPRequestHandler

db = sqlite3.connect(os.path.join(os.environ["DATA_DIR"], "app.db"), isolation_level=None)
db.execute("create table if not exists rows as select 'seed' as name")


class Handler(SimpleHTTPRequestHandler):
    def end_headers(self):
        self.send_header("rows", db.execute("select count(*) from rows").fetchone()[0])
        super().end_headers()

    def do_POST(self):
        db.execute("insert into rows values ('posted')")
        self.send_response(204)
        self.end_headers()


HTTPServer(("127.0.0.1", int(os.environ["PORT"])), Handler).serve_forever()
