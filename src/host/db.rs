//! `db`: queries that can only read, on the app's SQLite file.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use rusqlite::hooks::{AuthAction, AuthContext, Authorization};
use rusqlite::limits::Limit;
use rusqlite::types::{Value as Sql, ValueRef};
use rusqlite::{Connection, ErrorCode, OpenFlags};
use serde::Deserialize;
use serde_json::{Map, Value};
use tokio_util::sync::CancellationToken;

use super::Host;
use super::watch::{Effect, Miss};
use crate::script::{Fault, Global};

const DEADLINE: Duration = Duration::from_secs(10);
const BUSY_POLL: Duration = Duration::from_millis(40);
const MAX_ROWS: usize = 10_000;
const MAX_BYTES: usize = 8 << 20;
/// Past this, a JavaScript number would round.
const MAX_EXACT_INTEGER: u64 = 1 << 53;
/// Other pragmas change settings, some for the whole process.
const PRAGMAS: [&str; 7] =
    ["table_info", "table_xinfo", "table_list", "index_list", "index_info", "foreign_key_list", "foreign_key_check"];
const TABLES: &str = "SELECT name || '(' || (SELECT group_concat(name, ', ') FROM pragma_table_info(t.name)) || ')' \
                      FROM sqlite_schema t WHERE type IN ('table', 'view') AND name NOT LIKE 'sqlite_%' LIMIT 50";

#[derive(Deserialize)]
struct Call {
    sql: String,
    params: Vec<Value>,
}

type Row = Map<String, Value>;

enum Failure {
    /// The query names a table or column that this file lacks.
    Missing(String),
    Refused(String),
    Busy,
    Interrupted,
}

pub(super) fn global(host: &Arc<Host>) -> Global {
    let host = Arc::clone(host);
    Global::new(include_str!("db.js"), move |call| run(&host, &call))
}

fn run(host: &Host, call: &Call) -> Result<Vec<Row>, Fault> {
    host.admit(Effect::Read, "`db.query`")?;
    host.settle()?;
    let files = host.started_app()?.databases().map_err(|error| host.app_fault(error))?;
    let (cancel, deadline) = (host.cancel(), Instant::now() + DEADLINE);
    let problem = match query_any(&files, call, &cancel, deadline) {
        Ok(rows) => return Ok(rows),
        Err(_) if cancel.is_cancelled() => return Err(Fault::Halt),
        Err(Failure::Missing(problem)) => {
            host.watch().missed(Miss::Absent);
            problem
        }
        Err(Failure::Refused(problem)) => problem,
        Err(Failure::Busy) => format!("the app has kept its database locked for {} s", DEADLINE.as_secs()),
        Err(Failure::Interrupted) => format!("it did not finish within {} s", DEADLINE.as_secs()),
    };
    Err(Fault::Throw(format!("db.query: {problem}")))
}

/// Asks the first file that has the query's tables.
fn query_any(
    files: &[PathBuf],
    call: &Call,
    cancel: &CancellationToken,
    deadline: Instant,
) -> Result<Vec<Row>, Failure> {
    let mut missing = "there is no SQLite file in $DATA_DIR or beside the app's code".to_owned();
    let mut contents = String::new();
    for file in files {
        let connection = open(file, cancel.clone(), deadline)?;
        let result = loop {
            match query(&connection, call) {
                Err(Failure::Busy) if !cancel.is_cancelled() && Instant::now() < deadline => {}
                result => break result,
            }
        };
        let Err(Failure::Missing(problem)) = result else { return result };
        missing = problem;
        let name = file.file_name().unwrap_or_default().display();
        contents += &format!("\n{name} has {}", tables(&connection)?);
    }
    Err(Failure::Missing(missing + &contents))
}

fn open(file: &Path, cancel: CancellationToken, deadline: Instant) -> rusqlite::Result<Connection> {
    let mut connection =
        Connection::open_with_flags(file, OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_NOFOLLOW)?;
    connection.busy_timeout(BUSY_POLL)?;
    connection.set_limit(Limit::SQLITE_LIMIT_ATTACHED, 0)?;
    connection.set_limit(Limit::SQLITE_LIMIT_LENGTH, MAX_BYTES as i32)?;
    connection.progress_handler(1000, Some(move || cancel.is_cancelled() || Instant::now() > deadline))?;
    connection.authorizer(Some(|context: AuthContext| match context.action {
        AuthAction::Attach { .. } | AuthAction::Transaction { .. } => Authorization::Deny,
        AuthAction::Pragma { pragma_name, .. } if !PRAGMAS.contains(&&*pragma_name.to_lowercase()) => {
            Authorization::Deny
        }
        _ => Authorization::Allow,
    }))?;
    Ok(connection)
}

fn query(connection: &Connection, call: &Call) -> Result<Vec<Row>, Failure> {
    let mut statement = connection.prepare(&call.sql)?;
    if !statement.readonly() || statement.column_count() == 0 {
        return Err(only_reads());
    }
    let names: Vec<String> = statement.column_names().map(Into::into).collect();
    let mut found = statement.query(rusqlite::params_from_iter(call.params.iter().map(to_sql)))?;
    let (mut rows, mut bytes) = (Vec::new(), 0);
    while let Some(values) = found.next()? {
        let mut row = Row::new();
        for (index, name) in names.iter().enumerate() {
            let value = to_json(values.get_ref(index)?);
            bytes += name.len() + value.as_str().map_or(0, str::len);
            // A result cut short would pass for the whole of it.
            if rows.len() == MAX_ROWS || bytes > MAX_BYTES {
                return Err(Failure::Refused("the result is over 10,000 rows or 8 MiB; add a LIMIT, or count".into()));
            }
            row.insert(name.clone(), value);
        }
        rows.push(row);
    }
    Ok(rows)
}

fn tables(connection: &Connection) -> rusqlite::Result<String> {
    let tables: Vec<String> = connection.prepare(TABLES)?.query_map([], |row| row.get(0))?.collect::<Result<_, _>>()?;
    Ok(if tables.is_empty() { "no tables".into() } else { tables.join(", ") })
}

fn only_reads() -> Failure {
    Failure::Refused("it runs one SELECT, and only reads; change data through `page` or `http`".into())
}

fn to_sql(value: &Value) -> Sql {
    match value {
        Value::Null => Sql::Null,
        Value::Bool(flag) => Sql::Integer((*flag).into()),
        Value::Number(number) => {
            number.as_i64().map(Sql::Integer).or(number.as_f64().map(Sql::Real)).unwrap_or(Sql::Null)
        }
        Value::String(text) => Sql::Text(text.clone()),
        Value::Array(_) | Value::Object(_) => Sql::Text(value.to_string()),
    }
}

fn to_json(value: ValueRef) -> Value {
    match value {
        ValueRef::Null => Value::Null,
        ValueRef::Integer(number) if number.unsigned_abs() > MAX_EXACT_INTEGER => number.to_string().into(),
        ValueRef::Integer(number) => number.into(),
        ValueRef::Real(number) => number.into(),
        ValueRef::Text(bytes) => String::from_utf8_lossy(bytes).into(),
        ValueRef::Blob(bytes) => hex::encode(bytes).into(),
    }
}

impl From<rusqlite::Error> for Failure {
    fn from(error: rusqlite::Error) -> Self {
        let (code, message) = match error {
            rusqlite::Error::SqlInputError { error, msg, .. } => (Some(error.code), msg),
            rusqlite::Error::MultipleStatement => return only_reads(),
            other => (other.sqlite_error_code(), other.to_string()),
        };
        match code {
            Some(ErrorCode::DatabaseBusy) => Self::Busy,
            Some(ErrorCode::OperationInterrupted) => Self::Interrupted,
            Some(ErrorCode::AuthorizationForStatementDenied) => only_reads(),
            _ if message.starts_with("no such table") || message.starts_with("no such column") => {
                Self::Missing(message)
            }
            _ => Self::Refused(message),
        }
    }
}
