//! `harness exec`: one program, from a file or from standard input as it arrives.

use std::io::{self, Read};
use std::path::PathBuf;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use super::bench::{BenchArgs, Workbench};
use super::process::{Process, print, tell};
use super::{Error, Exit};
use crate::config;
use crate::journal::Blobs;
use crate::script::{Flow, Input, Progress};
use crate::tool::Running;
use crate::ui;

const CANCEL_POLL: Duration = Duration::from_millis(50);

#[derive(clap::Args)]
pub struct Args {
    /// The program [default: standard input, run as it arrives]
    #[arg(short, long)]
    file: Option<PathBuf>,
    /// Read all of standard input before running any of it
    #[arg(long)]
    no_eager: bool,
    #[command(flatten)]
    bench: BenchArgs,
}

pub fn run(args: Args, process: &Process) -> Result<Exit, Error> {
    let source = args.file.as_deref().map(config::read_text).transpose()?;
    let mut bench = Workbench::open(&args.bench, process)?;
    let tool = bench.tool()?;
    let mut program = tool.start(process.cancel.clone(), |progress| {
        if let Progress::Step(title) = progress {
            tell(&format!("· {}\n", ui::clean(&title)));
        }
        Ok(())
    });
    match source {
        Some(source) => drop(program.feed(&source)),
        None => feed_input(&mut program, args.no_eager, process)?,
    }
    let ran = program.finish(if process.cancel.is_cancelled() { Input::Cut } else { Input::Whole });
    print(&format!("{}\n", ui::clean(&ran.text)));
    // They outlive the process, since its caller has yet to look at them.
    let blobs = Blobs::of(&config::cache_dir().unwrap_or_else(std::env::temp_dir).join("screenshots"));
    for picture in &ran.pictures {
        print(&format!("[screenshot: {}]\n", blobs.path(&blobs.put(picture)?).display()));
    }
    Ok(match (&ran.trouble, ran.succeeded()) {
        (Some(_), _) => Exit::Unverified,
        (None, true) => Exit::Passed,
        (None, false) => Exit::Failed,
    })
}

/// Another thread reads, so that the writer never waits for a statement.
fn feed_input(program: &mut Running, buffered: bool, process: &Process) -> Result<(), Error> {
    let (sender, chunks) = mpsc::channel();
    std::thread::spawn(move || {
        let (mut decoder, mut bytes) = (encoding_rs::UTF_8.new_decoder(), vec![0; 1 << 16]);
        loop {
            let count = io::stdin().read(&mut bytes).unwrap_or(0);
            let mut text = String::with_capacity(decoder.max_utf8_buffer_length(count).unwrap_or(0));
            let (_, _, malformed) = decoder.decode_to_string(&bytes[..count], &mut text, count == 0);
            if sender.send((!malformed).then_some(text)).is_err() || count == 0 {
                break;
            }
        }
    });
    let mut held = String::new();
    while !process.cancel.is_cancelled() {
        match chunks.recv_timeout(CANCEL_POLL) {
            Ok(None) => return Err(Error::usage("standard input is not UTF-8 text")),
            Ok(Some(text)) if buffered => held += &text,
            Ok(Some(text)) if program.feed(&text) == Flow::Stop => {
                held = chunks.try_iter().flatten().collect();
                break;
            }
            Ok(Some(_)) | Err(RecvTimeoutError::Timeout) => {}
            Err(RecvTimeoutError::Disconnected) => break,
        }
    }
    program.feed(&held);
    Ok(())
}
