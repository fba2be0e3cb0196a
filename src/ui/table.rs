//! Columns of text that fit the terminal.

use console::{Alignment, measure_text_width, pad_str, truncate_str};

const GAP: &str = "  ";
const NARROWEST: usize = 8;

/// Lays out rows of clean cells. While they are too wide, the widest column gives way.
pub(super) fn table(rows: &[Vec<String>], width: usize) -> String {
    let columns = rows.iter().map(Vec::len).max().unwrap_or(0);
    let widest =
        |column: usize| rows.iter().filter_map(|row| row.get(column)).map(|cell| measure_text_width(cell)).max();
    let mut widths: Vec<usize> = (0..columns).map(|column| widest(column).unwrap_or(0).min(width)).collect();
    while widths.iter().sum::<usize>() + GAP.len() * columns.saturating_sub(1) > width {
        match widths.iter_mut().max().filter(|widest| **widest > NARROWEST) {
            Some(widest) => *widest -= 1,
            None => break,
        }
    }
    let fit = |(cell, width): (&String, &usize)| match measure_text_width(cell) > *width {
        true => truncate_str(cell, *width, "…").into_owned(),
        false => pad_str(cell, *width, Alignment::Left, None).into_owned(),
    };
    let lay_out = |row: &Vec<String>| row.iter().zip(&widths).map(fit).collect::<Vec<_>>().join(GAP);
    rows.iter().map(|row| format!("{}\n", lay_out(row).trim_end())).collect()
}
