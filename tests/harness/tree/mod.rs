//! The source tree, through programs that `harness exec` runs.

mod reading;
mod searching;
mod writing;

use crate::binary::Place;

/// Runs a program on one file, with `all` bound to its nodes and `named` to find one. Gives the file and the output.
#[track_caller]
fn edit(path: &str, text: &str, program: &str) -> (String, String) {
    let place = Place::with(&[(path, text)]);
    let prelude = "const all = [...tree.walk()], named = (name) => all.find((node) => node.name === name);";
    let output = place.exec(&format!("{prelude}\n{program}")).exits(0).stdout;
    (place.read(path), output.trim_end().to_owned())
}
