//! `harness exec`.

use crate::binary::Place;

#[test]
fn a_program_prints_its_expressions_and_a_throw_exits_1_with_the_output_so_far() {
    let place = Place::with(&[("program.js", "6 * 7;\nthrow new Error('no');\n'unreached'")]);
    assert_eq!(place.exec("6 * 7").exits(0).stdout, "42\n");
    let ran = place.run(["exec", "-f", "program.js"]).exits(1).says("42\nline 2: no");
    assert!(!ran.stdout.contains("unreached"));
    assert!(place.read("program.js").starts_with("6 * 7"));
}
