//! Keeps the start and the end of a stream of output, in bounded memory.

use std::collections::VecDeque;

/// The first and the last bytes of a stream.
#[derive(Debug)]
pub struct Capture {
    head: Vec<u8>,
    tail: VecDeque<u8>,
    head_limit: usize,
    tail_limit: usize,
    total: u64,
}

impl Capture {
    pub fn new(head_limit: usize, tail_limit: usize) -> Self {
        Self { head: Vec::new(), tail: VecDeque::new(), head_limit, tail_limit, total: 0 }
    }

    pub fn push(&mut self, bytes: &[u8]) {
        self.total += bytes.len() as u64;
        let (head, tail) = bytes.split_at(bytes.len().min(self.head_limit - self.head.len()));
        self.head.extend(head);
        self.tail.extend(tail);
        self.tail.drain(..self.tail.len().saturating_sub(self.tail_limit));
    }

    /// How many bytes were pushed.
    pub fn total(&self) -> u64 {
        self.total
    }

    pub fn text(&self) -> String {
        let mut bytes = self.head.clone();
        let left_out = self.total - (self.head.len() + self.tail.len()) as u64;
        if left_out > 0 {
            bytes.extend(format!("\n[{left_out} bytes left out]\n").bytes());
        }
        bytes.extend(&self.tail);
        String::from_utf8_lossy(&bytes).into_owned()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_character_across_head_and_tail_stays_whole() {
        let mut capture = Capture::new(2, 4);
        capture.push("aé!".as_bytes());
        assert_eq!(capture.text(), "aé!");
    }

    #[test]
    fn the_middle_is_left_out_and_counted() {
        let mut capture = Capture::new(2, 3);
        capture.push(b"abcde");
        capture.push(b"fghij");
        assert_eq!(capture.text(), "ab\n[5 bytes left out]\nhij");
    }
}
