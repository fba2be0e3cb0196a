install: npm install && python3 -m venv .venv && .venv/bin/pip install -r api/requirements.txt
build: npm run build
services:
  api: { run: ".venv/bin/uvicorn api.main:app --port $PORT", ready: /health }
  web: { run: "npm run preview -- --port $PORT", dev: "npm run dev -- --port $PORT" }
