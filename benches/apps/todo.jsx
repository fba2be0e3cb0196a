// A model-written to-do list in React and Radix, with TodoMVC's ids so that one contract serves both.

import { Checkbox, Label, Progress } from "radix-ui";
import { useEffect, useState, useSyncExternalStore } from "react";
import { createRoot } from "react-dom/client";

const FILTERS = [
  { name: "All", hash: "#/", shows: () => true },
  { name: "Active", hash: "#/active", shows: (todo) => !todo.done },
  { name: "Completed", hash: "#/completed", shows: (todo) => todo.done },
];

const storage = ON_SERVER
  ? {
      load: async () => (await fetch("/api/todos")).json(),
      save: (todos) => fetch("/api/todos", { method: "PUT", body: JSON.stringify(todos), keepalive: true }),
    }
  : {
      load: async () => JSON.parse(localStorage.getItem("todos") ?? "[]"),
      save: (todos) => localStorage.setItem("todos", JSON.stringify(todos)),
    };

function onHashChange(listener) {
  addEventListener("hashchange", listener);
  return () => removeEventListener("hashchange", listener);
}

function Tick(props) {
  return (
    <Checkbox.Root {...props}>
      <Checkbox.Indicator>✓</Checkbox.Indicator>
    </Checkbox.Root>
  );
}

function Field({ initial = "", onEnter, ...props }) {
  const [text, setText] = useState(initial);
  const onKeyDown = (event) => {
    if (event.key !== "Enter" || !text.trim()) return;
    onEnter(text.trim());
    setText("");
  };
  return <input {...props} value={text} onChange={(event) => setText(event.target.value)} onKeyDown={onKeyDown} />;
}

function Item({ todo, change, remove }) {
  const [editing, setEditing] = useState(false);
  const rename = (title) => {
    change({ title });
    setEditing(false);
  };
  return (
    <li className={todo.done ? "completed" : ""}>
      <Tick className="toggle" aria-label="Done" checked={todo.done} onCheckedChange={(done) => change({ done })} />
      {editing ? (
        <Field className="edit" aria-label="Title" initial={todo.title} onEnter={rename} />
      ) : (
        <Label.Root onDoubleClick={() => setEditing(true)}>{todo.title}</Label.Root>
      )}
      <button type="button" className="destroy" aria-label="Delete" onClick={remove}>
        ×
      </button>
    </li>
  );
}

function App() {
  const [todos, setTodos] = useState(null);
  const hash = useSyncExternalStore(onHashChange, () => location.hash);
  useEffect(() => void storage.load().then(setTodos), []);
  if (!todos) return <p>Loading…</p>;

  const keep = (next) => {
    setTodos(next);
    storage.save(next);
  };
  const filter = FILTERS.find((it) => it.hash === hash) ?? FILTERS[0];
  const left = todos.filter((todo) => !todo.done);
  return (
    <main>
      <h1>To-do</h1>
      <header>
        <Tick
          id="toggle-all"
          aria-label="Mark all as complete"
          checked={todos.length > 0 && left.length === 0}
          onCheckedChange={(done) => keep(todos.map((todo) => ({ ...todo, done })))}
        />
        <Field
          id="new-todo"
          placeholder="What needs to be done?"
          onEnter={(title) => keep([...todos, { id: crypto.randomUUID(), title, done: false }])}
        />
      </header>
      <Progress.Root aria-label="Progress" value={todos.length - left.length} max={todos.length || 1} />
      <ul id="todo-list">
        {todos.filter(filter.shows).map((todo) => (
          <Item
            key={todo.id}
            todo={todo}
            change={(patch) => keep(todos.map((it) => (it === todo ? { ...it, ...patch } : it)))}
            remove={() => keep(todos.filter((it) => it !== todo))}
          />
        ))}
      </ul>
      <footer>
        <span id="todo-count">
          <strong>{left.length}</strong> left
        </span>
        <nav id="filters">
          {FILTERS.map((it) => (
            <a key={it.hash} href={it.hash} className={it === filter ? "selected" : ""}>
              {it.name}
            </a>
          ))}
        </nav>
        <button type="button" id="clear-completed" onClick={() => keep(left)}>
          Clear completed
        </button>
      </footer>
    </main>
  );
}

createRoot(document.getElementById("root")).render(<App />);
