services:
  db:
    run: |
      [ -d "$DATA_DIR/pg" ] || initdb -D "$DATA_DIR/pg" -U app --auth=trust --no-sync --encoding=UTF8
      exec postgres -D "$DATA_DIR/pg" -h "$HOST" -p "$PORT" -k "" -c fsync=off
  api:
    run: |
      export DATABASE_URL="postgresql://app@${DB_URL#http://}/postgres"
      psql "$DATABASE_URL" -c "CREATE TABLE IF NOT EXISTS items AS SELECT 'seed' AS name" && node counter.mjs
