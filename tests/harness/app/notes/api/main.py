import os
import sqlite3

from fastapi import FastAPI

app = FastAPI()
database = sqlite3.connect(os.path.join(os.environ["DATA_DIR"], "notes.db"), check_same_thread=False)
database.executescript("""
    CREATE TABLE IF NOT EXISTS notes (id INTEGER PRIMARY KEY, text TEXT);
    INSERT OR IGNORE INTO notes VALUES (1, 'seed');
""")


@app.get("/health")
async def health():
    return "ok"


@app.get("/api/notes")
async def notes():
    return [text for (text,) in database.execute("SELECT text FROM notes")]


@app.post("/api/notes")
async def add():
    with database:
        database.execute("INSERT INTO notes (text) VALUES ('new')")
    return await notes()
