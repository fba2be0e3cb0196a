//! Long output, cut down for a reader who pays by the word.

/// Keeps so many bytes of each end. Compilers put the cause first and interpreters last, so both stay.
pub fn ends(text: &str, head_bytes: usize, tail_bytes: usize) -> String {
    if text.len() <= head_bytes + tail_bytes {
        return text.to_owned();
    }
    let head = &text[..text.floor_char_boundary(head_bytes)];
    let tail = &text[text.ceil_char_boundary(text.len() - tail_bytes)..];
    format!("{head}\n[{} bytes left out]\n{tail}", text.len() - head.len() - tail.len())
}

/// The first `length` characters, on one line.
pub fn start(text: &str, length: usize) -> String {
    let kept = text.char_indices().nth(length).map_or_else(|| text.to_owned(), |(at, _)| format!("{}…", &text[..at]));
    kept.replace('\n', " ")
}

/// What is quoted of a command that failed.
pub fn of_output(output: &str) -> String {
    ends(output, 1000, 3000)
}
