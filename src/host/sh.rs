//! `sh`: a command in the sandbox, with failures worded so that the next program can put them right.

use std::sync::{Arc, LazyLock};
use std::time::Duration;

use regex::Regex;
use serde::{Deserialize, Serialize};

use super::Host;
use super::watch::Effect;
use crate::domain::excerpt;
use crate::sandbox::{self, Backend, Command, Output};
use crate::script::{Caller, Fault, Global};

const MAX_TIMEOUT_MS: f64 = 30.0 * 60_000.0;

/// The status that `timeout` gives a command that it ended.
const ENDED_BY_US: i32 = 124;

const SERVERS: &str = "A server belongs in harness-app.yaml: `page`, `http` and `app` start it and keep it running.";

#[derive(Deserialize)]
struct Call {
    command: String,
    cwd: Option<String>,
    timeout: Option<f64>,
    check: Option<bool>,
    env: Vec<(String, String)>,
}

#[derive(Serialize)]
struct Reply {
    code: i32,
    stdout: String,
    stderr: String,
}

pub(super) fn global(host: &Arc<Host>) -> Global {
    let host = Arc::clone(host);
    Global::with_caller(include_str!("sh.js"), move |call, caller| run(&host, call, caller))
}

fn run(host: &Host, call: Call, caller: &Caller) -> Result<Reply, Fault> {
    host.admit(Effect::Shell, "`sh`")?;
    host.settle()?;
    let cwd = call.cwd.unwrap_or_default().into();
    let env = host.app().shell_env().into_iter().chain(call.env).collect();
    let command = Command { script: call.command, cwd, env, timeout: timeout(call.timeout)? };
    let output = host.sandbox.run(&command, &host.cancel()).map_err(|error| match error {
        sandbox::Error::Cancelled => Fault::Halt,
        sandbox::Error::Command(problem) => Fault::Throw(format!("sh: {problem}")),
        ours => host.halt(ours),
    })?;

    let ended = why_we_ended_it(&command, &output);
    let code = if ended.is_some() { ENDED_BY_US } else { output.code };
    let stdout = console::strip_ansi_codes(&output.stdout).into_owned();
    let reply = Reply { code, stdout, stderr: plain(&output.stderr) };
    if ended.is_none() && goes_to_background(&command.script) {
        caller.print(&format!("sh: what a command leaves in the background is ended with it. {SERVERS}"));
    }
    if code != 0 && call.check != Some(false) {
        let headline = ended.unwrap_or_else(|| format!("exit {code}"));
        let advice = about_the_sandbox(host.sandbox.backend(), &reply.stderr).unwrap_or_default().to_owned();
        let parts = [format!("sh: {headline}"), excerpt(&plain(&reply.stdout)), excerpt(&reply.stderr), advice];
        return Err(Fault::Throw(parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join("\n")));
    }
    ended.inspect(|why| caller.print(&format!("sh: {why}")));
    Ok(reply)
}

fn timeout(milliseconds: Option<f64>) -> Result<Duration, Fault> {
    match milliseconds {
        None => Ok(Command::DEFAULT_TIMEOUT),
        Some(ms) if (1.0..=MAX_TIMEOUT_MS).contains(&ms) => Ok(Duration::from_secs_f64(ms / 1000.0)),
        Some(ms) => Err(Fault::Throw(format!("sh: timeout is {ms}, but runs from 1 to {MAX_TIMEOUT_MS} ms"))),
    }
}

fn why_we_ended_it(command: &Command, output: &Output) -> Option<String> {
    if output.flooded {
        return Some("ended after 256 MiB of output; print less, or send it to a file".into());
    }
    let ms = command.timeout.as_millis();
    output.timed_out.then(|| format!("ended after {ms} ms; if it needs longer, pass {{ timeout: ms }}. {SERVERS}"))
}

/// Without colour codes, and with only the last state of a line that was redrawn.
fn plain(text: &str) -> String {
    let text = console::strip_ansi_codes(text);
    let last_state = |line: &'_ str| line.trim_end_matches(['\r', '\n']).rfind('\r').map_or(0, |at| at + 1);
    text.split_inclusive('\n').map(|line| &line[last_state(line)..]).collect()
}

fn excerpt(text: &str) -> String {
    excerpt::of_output(text.trim_end().trim_start_matches('\n'))
}

/// Judges by the text, since under bubblewrap the processes are gone before they can be counted.
fn goes_to_background(script: &str) -> bool {
    static PATTERNS: LazyLock<[Regex; 3]> = LazyLock::new(|| {
        let starts = r"[^&>|<]&(\s|\)|$)|\b(setsid|pm2 start|pg_ctl\b.*\bstart)\b|--daemon";
        [r#"'[^']*'|"[^"]*"|(?s:<<.*)"#, starts, r"\b(wait|kill|pkill|stop)\b"]
            .map(|pattern| Regex::new(pattern).expect("a valid pattern"))
    });
    let [quoted, starts, ends] = &*PATTERNS;
    starts.is_match(&quoted.replace_all(script, "_")) && !ends.is_match(script)
}

fn about_the_sandbox(backend: Backend, stderr: &str) -> Option<&'static str> {
    let refusals = ["Read-only file system", "Permission denied", "Operation not permitted", "EROFS", "EACCES", "sudo"];
    (backend != Backend::None && refusals.iter().any(|words| stderr.contains(words))).then_some(
        "Commands can write only in the app's folder, $HOME and $TMPDIR, and cannot install system or global packages.",
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_job_that_is_left_running_counts_as_background() {
        for script in ["npm run dev &", "(node server.js > log 2>&1 &) ; sleep 1", "pg_ctl -D db start"] {
            assert!(goes_to_background(script), "{script}");
        }
        let others =
            ["a && b", "a 2>&1 |& b &> log", "echo 'a & b'", "a & b & wait", "cat <<E\na & b\nE", "a & kill $!"];
        for script in others {
            assert!(!goes_to_background(script), "{script}");
        }
    }

    #[test]
    fn colours_and_redrawn_lines_go_and_line_ends_stay() {
        assert_eq!(plain("\x1b[31mred\x1b[0m\r\n10%\r100%\nlast"), "red\r\n100%\nlast");
    }
}
