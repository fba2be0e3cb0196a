//! What a program prints: the head and the tail in memory, and all of it in a file once it is too long.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::PathBuf;

/// A loop that prints must not fill the disk.
const MAX_SPILL_BYTES: usize = 64 << 20;

pub struct Output {
    limit: usize,
    spill_dir: Option<PathBuf>,
    /// Everything, until the limit is passed. From then on, the head.
    head: String,
    tail: String,
    total: usize,
    spill: Option<(BufWriter<File>, PathBuf)>,
}

impl Output {
    pub fn new(limit: usize, spill_dir: Option<PathBuf>) -> Self {
        Self { limit, spill_dir, head: String::new(), tail: String::new(), total: 0, spill: None }
    }

    /// Adds `text` and a line break, unless it ends in one.
    pub fn print(&mut self, text: &str) {
        self.push(text);
        if !text.ends_with('\n') {
            self.push("\n");
        }
    }

    fn push(&mut self, text: &str) {
        let before = self.total;
        self.total += text.len();
        if before > self.limit {
            self.write_spill(text, before);
            self.tail.push_str(text);
        } else {
            self.head.push_str(text);
            if self.total > self.limit {
                self.overflow();
            }
        }
        if self.tail.len() > 2 * self.limit {
            self.tail.drain(..self.tail.floor_char_boundary(self.tail.len() - self.limit));
        }
    }

    fn overflow(&mut self) {
        // The folder is the agent's, so the file is created exclusively: a link planted there is not followed.
        let create = |dir| tempfile::Builder::new().prefix("output-").suffix(".txt").tempfile_in(dir).ok()?.keep().ok();
        self.spill = self.spill_dir.as_ref().and_then(create).map(|(file, path)| (BufWriter::new(file), path));
        let all = std::mem::take(&mut self.head);
        self.write_spill(&all, 0);
        let half = &all[..all.floor_char_boundary(self.limit / 2)];
        let end = half.rfind('\n').filter(|&at| at > half.len() / 2).map_or(half.len(), |at| at + 1);
        (self.head, self.tail) = (all[..end].to_owned(), all[end..].to_owned());
    }

    fn write_spill(&mut self, text: &str, written: usize) {
        let bytes = &text.as_bytes()[..text.len().min(MAX_SPILL_BYTES.saturating_sub(written))];
        self.spill.take_if(|(file, _)| file.write_all(bytes).is_err());
    }

    /// The text for the outcome.
    pub fn finish(&mut self) -> String {
        if self.total <= self.limit {
            return std::mem::take(&mut self.head);
        }
        let tail = &self.tail[self.tail.ceil_char_boundary(self.tail.len().saturating_sub(self.limit / 2))..];
        let tail = tail.find('\n').filter(|&at| at < tail.len() / 2).map_or(tail, |at| &tail[at + 1..]);
        let kept = if self.total > MAX_SPILL_BYTES { "the first 64 MiB are" } else { "all of it is" };
        let spill = self.spill.take().and_then(|(mut file, path)| file.flush().is_ok().then_some(path));
        let place = spill.map_or("print less".into(), |path| format!("{kept} in {}", path.display()));
        let left_out = self.total - self.head.len() - tail.len();
        format!("{}\n[{left_out} bytes of output left out; {place}]\n{tail}", self.head.trim_end_matches('\n'))
    }
}
