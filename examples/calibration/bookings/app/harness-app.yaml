services:
  web: { run: node server.mjs, ready: /api/bookings }
