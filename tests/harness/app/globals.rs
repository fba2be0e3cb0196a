//! `app`, `http`, `db` and `git`, as a program sees them.

use std::io::ErrorKind;
use std::net::TcpListener;

use super::COUNTER;
use crate::binary::Place;

const TRY: &str = "const attempt = (f) => { try { f(); return 'no error'; } catch (error) { return error.message; } };";

fn shop(variables: &str) -> Place {
    let manifest = format!("services: {{ api: {{ run: '{variables} python3 shop.py' }} }}");
    Place::with(&[("harness-app.yaml", &manifest), ("shop.py", include_str!("shop.py"))])
}

#[test]
fn http_sends_json_and_follows_the_apps_own_redirects() {
    let program = r#"
        const echo = http.put("/echo", { json: { a: "é" } });
        [echo.status, echo.json.a, echo.headers["x-type"]].join(" ")
        http.post("/redirect?to=/")
        http.get(app.url() + "/address").text
        app.logs()
    "#;
    let expected = "200 é application/json\n200 0 0 0 7 0 0\n127.0.0.1\ncounting";
    Place::with(&COUNTER).exec(program).exits(0).says(expected);
}

#[test]
fn http_goes_nowhere_but_to_the_app() {
    let other = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = other.local_addr().unwrap();
    let program = format!(
        r#"{TRY}
        attempt(() => http.get("//{address}/"))
        attempt(() => http.get("file:///nothing"))
        http.get("/redirect?to=http://{address}/")
        http.get("/address")"#
    );
    let place = Place::with(&COUNTER);
    let mut command = place.command(["exec"]);
    crate::binary::finish(command.env("http_proxy", format!("http://{address}")).env_remove("NO_PROXY"), &program)
        .exits(0)
        .says(&format!("http://{address}/ is not the app's"))
        .says("file:///nothing is not the app's")
        .says(&format!("302 http://{address}/\n200 127.0.0.1"));
    other.set_nonblocking(true).unwrap();
    assert_eq!(other.accept().unwrap_err().kind(), ErrorKind::WouldBlock);
}

#[test]
fn http_says_what_was_wrong_with_a_request_or_its_answer() {
    let program = format!(
        r#"{TRY}
        attempt(() => http.post("/", {{ title: "x" }}))
        attempt(() => http.get("/", {{ headers: {{ a: "b\r\nc: d" }} }}))
        attempt(() => http.get("/", {{ service: "api" }}))
        attempt(() => http.get("/loop"))
        attempt(() => http.get("/huge"))
        http.get("/crash")"#
    );
    Place::with(&COUNTER)
        .exec(&program)
        .exits(1)
        .says("no option `title`; data goes in { json")
        .says("that HTTP does not allow")
        .says("no service \"api\"; the app has: web")
        .says("/loop redirects more than 10 times")
        .says("limit of 8 MiB")
        .says("/crash got no answer");
}

#[test]
fn db_sees_what_the_app_has_just_written_and_a_restart_can_empty_it() {
    let program = r#"
        const names = () => db.query("SELECT name FROM items WHERE id >= ?", [1]).map((row) => row.name).join();
        http.post("/pen").status
        names()
        app.restart()
        names()
        app.restart({ emptyData: true })
        names()
    "#;
    for variables in ["", "SHOP_DIR=."] {
        shop(variables).exec(program).exits(0).says("201\nseed,pen\nseed,pen\nseed\n");
    }
}

#[test]
fn db_only_reads_within_bounds_and_lists_the_tables_when_one_is_missing() {
    let program = format!(
        r#"{TRY}
        const writes = ["DELETE FROM items RETURNING id", "ATTACH 'other.db' AS other", "VACUUM INTO 'copy.db'",
          "PRAGMA journal_mode = DELETE", "SELECT 1; DROP TABLE items", "CREATE TEMP TABLE t (a)"];
        writes.filter((sql) => attempt(() => db.query(sql)).includes("only reads")).length + " refused"
        attempt(() => db.query("WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT i FROM n"))
        attempt(() => db.query("SELECT * FROM item"))
        db.query("SELECT count(*) AS n, 9007199254740993 AS big, x'00ff' AS bytes FROM items")"#
    );
    let place = shop("");
    place
        .exec(&program)
        .exits(0)
        .says("6 refused")
        .says("over 10,000 rows")
        .says("no such table: item\nshop.data has items(id, name)")
        .says(r#""n":1,"big":"9007199254740993","bytes":"00ff""#);
    assert!(!place.path("other.db").exists() && !place.path("copy.db").exists());
}

#[test]
fn db_follows_no_link_out_of_the_app() {
    let place = Place::with(&[COUNTER[1]]);
    let outside = place.home().join("private.db");
    rusqlite::Connection::open(&outside).unwrap().execute_batch("CREATE TABLE secrets (a)").unwrap();
    let run = format!("ln -s {0} $DATA_DIR/a.db; ln -s {0} b.db; node counter.mjs", outside.display());
    place.write("harness-app.yaml", format!("services: {{ web: {{ run: '{run}' }} }}"));
    place.exec("db.query('SELECT * FROM secrets')").exits(1).says("there is no SQLite file");
}

#[test]
fn git_commits_nothing_in_a_folder_that_is_not_a_run() {
    Place::with(&COUNTER).exec("git.commit('Work')").exits(1).says("left to its owner");
}
