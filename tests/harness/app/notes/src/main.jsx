import { useEffect, useState } from "react";
import { createRoot } from "react-dom/client";

const request = (method) => fetch("/api/notes", { method }).then((response) => response.json());

function Notes() {
  const [notes, setNotes] = useState([]);
  useEffect(() => void request("GET").then(setNotes), []);
  return (
    <button type="button" onClick={() => request("POST").then(setNotes)}>
      Notes: {notes.join(", ")}
    </button>
  );
}

createRoot(document.getElementById("root")).render(<Notes />);
