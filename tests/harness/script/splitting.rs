//! Any chunking gives the statements of a whole-file parse. `PROPTEST_CASES` lengthens the random tests.

use std::path::Path;
use std::sync::LazyLock;

use harness::script::{Change, Input, Piece, Splitter};
use oxc_parser::{ParseOptions, Parser};
use oxc_span::{GetSpan, SourceType};
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;

/// Statements that tempt a splitter to cut early, late or inside a literal.
#[rustfmt::skip]
const STATEMENTS: &[&str] = &[
    "a()", "const f = (x, y) =>\n x", "a?.\nb", "a\n.b()\n.c", "if (a) b\nelse c",
    "if (a) { b } else if (c) d; else { e }", "if (a) if (b) c; else d", "try {} catch {}\nfinally {}",
    "try {} catch (e) {}", "do a(); while (b)", "do {} while (b)", "x = /[/;'`{]/g", "x = a / b / c",
    "if (a) /;/.test(b)", "x = {} / 1", "{} /;/.test(a)", "x = function () {} / 1", "function f() {}",
    "async function g() { await 1 }", "class A extends B\n{ m() {} }", "x = class {}", "a++", "++\na",
    "x = `a${`;${{ a: '}' }.a}`}\n// @file no\n`", "x = 'a\\\n;'", "let\ny", "await\nz", "l: for (;;) break l", "(a)",
    "[a]", "`t`", "x = a ? { b } : /;/", "switch (a) { case 1: {} /;/ }", "a\nin b", "a\ninstanceof b", "a\n!== b",
    "!a", "return", "return a", "x = () => {}", "for await (a of /;/) {}", "x = 1.", "a.if\n(b)", "'é\u{2028}😀'",
    "var { p } = q", ";", "function h(a)\n{ a }", "x = function ()\n{}", "if (a)\n{ b }\nelse\n{ c }",
    "var a\n= 1,\nb", "x = a\n? b\n: c", "x = { a }",
];

const SEPARATORS: &[&str] = &["\n", ";", ";\n", "\r\n", " ", " // c;\n", "/* ;\n */", "\n// @step s\n", "\n\n"];

#[rustfmt::skip]
const NOISE: &[&str] = &[
    "\n// @file a\n", "\n// @edit a <<X\n", "\n// @text t\n", "\n// @with\n", "\n// @end\n", "\n// @end X",
    "\n```js\n", "\n", "\r", "`", "${", "'", "\"", "/", "/*", "*/", "//", "\\", "(", ")", "{", "}", "[", "]", ";",
    "=>", "else ", "é", "\0", "<!--",
];

fn corpus(set: &str) -> Vec<String> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/node_modules/test262-parser-tests").join(set);
    let files = std::fs::read_dir(folder).expect("run `npm ci --prefix tests`");
    let mut paths: Vec<_> = files.map(|file| file.unwrap().path()).collect();
    paths.sort();
    paths.iter().map(|path| String::from_utf8_lossy(&std::fs::read(path).unwrap()).into_owned()).collect()
}

static PASS: LazyLock<Vec<String>> = LazyLock::new(|| corpus("pass"));

fn split(source: &str, chunk_sizes: &[usize]) -> Vec<Piece> {
    let (mut splitter, mut pieces, mut rest) = (Splitter::default(), Vec::new(), source);
    for &size in chunk_sizes.iter().cycle() {
        let (chunk, later) = rest.split_at(rest.ceil_char_boundary(size));
        pieces.extend(splitter.feed(chunk));
        rest = later;
        if rest.is_empty() {
            break;
        }
    }
    pieces.extend(splitter.finish(Input::Whole));
    pieces
}

/// Each statement's first line and text, or `None` if the text does not parse.
fn parse_whole(source: &str) -> Option<Vec<(usize, String)>> {
    [SourceType::mjs(), SourceType::script()].into_iter().find_map(|kind| {
        let allocator = oxc_allocator::Allocator::default();
        let options = ParseOptions { allow_return_outside_function: true, ..ParseOptions::default() };
        let parsed = Parser::new(&allocator, source, kind).with_options(options).parse();
        let spans =
            parsed.program.directives.iter().map(GetSpan::span).chain(parsed.program.body.iter().map(GetSpan::span));
        let line = |start: u32| source[..start as usize].matches('\n').count() + 1;
        let statements = spans.map(|span| (line(span.start), span.source_text(source).to_owned()));
        parsed.diagnostics.is_empty().then(|| statements.filter(|(_, text)| text != ";").collect())
    })
}

#[track_caller]
fn assert_splits_as(expected: &[(usize, String)], source: &str, chunk_sizes: &[usize]) {
    let statements = split(source, chunk_sizes).into_iter().filter_map(|piece| match piece {
        Piece::Statement(statement) => Some((statement.lines.first, statement.source)),
        Piece::Step(_) => None,
        other => panic!("{other:?} in {source:?}"),
    });
    assert_eq!(statements.collect::<Vec<_>>(), expected, "{source:?}");
}

#[test]
fn every_passing_test262_script_splits_as_a_whole_file_parse_does() {
    let parsed: Vec<_> = PASS.iter().filter_map(|source| Some((source, parse_whole(source)?))).collect();
    // The parser itself rejects two of them.
    assert!(PASS.len() > 1900 && PASS.len() - parsed.len() <= 2, "{} of {} parse", parsed.len(), PASS.len());
    for (source, expected) in parsed {
        for chunk_sizes in [&[1][..], &[3, 7], &[usize::MAX]] {
            assert_splits_as(&expected, source, chunk_sizes);
        }
    }
}

#[test]
fn failing_test262_scripts_split_the_same_in_any_chunks() {
    for source in corpus("fail").iter().chain(&corpus("early")) {
        assert_eq!(split(source, &[1]), split(source, &[usize::MAX]), "{source:?}");
    }
}

#[test]
fn long_statements_in_small_chunks_are_split_in_linear_time() {
    // Quadratic work on any of these would take hours.
    for source in [
        format!("x = [{}];", "{ a: 1 },\n".repeat(30_000)),
        format!("x = '{}';", "a".repeat(300_000)),
        format!("if (a) {{}}{};", "\nelse if (a) {}".repeat(5_000)),
        format!("x = a{};", "\n// note\n.b()".repeat(10_000)),
        format!("// @file a\n{}\n// @end\n", "a".repeat(300_000)),
    ] {
        assert!(matches!(split(&source, &[4])[..], [Piece::Statement(_) | Piece::Block(_)]));
    }
}

fn chunk_sizes() -> impl Strategy<Value = Vec<usize>> {
    prop::collection::vec(1..12usize, 1..6)
}

fn seeded() -> ProptestConfig {
    ProptestConfig { rng_seed: RngSeed::Fixed(262), failure_persistence: None, ..ProptestConfig::default() }
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn any_chunking_gives_the_statements_of_a_whole_file_parse(
        parts in prop::collection::vec((select(STATEMENTS), select(SEPARATORS)), 1..6),
        chunk_sizes in chunk_sizes(),
    ) {
        let source: String = parts.into_iter().flat_map(<[&str; 2]>::from).collect();
        match parse_whole(&source) {
            Some(expected) => assert_splits_as(&expected, &source, &chunk_sizes),
            None => assert_eq!(split(&source, &chunk_sizes), split(&source, &[usize::MAX])),
        }
    }

    #[test]
    fn mutated_scripts_split_the_same_in_any_chunks(
        script in any::<Index>(),
        mutations in prop::collection::vec((any::<Index>(), 0..3usize, select([NOISE, STATEMENTS].concat())), 1..6),
        chunk_sizes in chunk_sizes(),
    ) {
        let mut source = script.get(&PASS).clone();
        for (at, removed, inserted) in mutations {
            let start = source.floor_char_boundary(at.index(source.len() + 1));
            source.replace_range(start..source.ceil_char_boundary(start + removed), inserted);
        }
        assert_eq!(split(&source, &chunk_sizes), split(&source, &[usize::MAX]), "{source:?}");
        // A whole-file parse knows no directive or fence, and `<!--` is a comment or not by what else the file holds.
        let is_comparable = !["// @", "```", "<!--"].iter().any(|marker| source.contains(marker));
        if let Some(expected) = parse_whole(&source).filter(|_| is_comparable) {
            assert_splits_as(&expected, &source, &chunk_sizes);
        }
    }

    #[test]
    fn a_tagged_block_keeps_any_body(
        parts in prop::collection::vec(select(NOISE), 0..20),
        chunk_sizes in chunk_sizes(),
    ) {
        let body = parts.concat() + "\n";
        let pieces = split(&format!("a()\n// @file f <<TAG\n{body}// @end TAG\nb()"), &chunk_sizes);
        let [Piece::Statement(_), Piece::Block(block), Piece::Statement(after)] = &pieces[..] else {
            panic!("{pieces:?}")
        };
        assert_eq!((after.lines.first, &block.change), (body.matches('\n').count() + 4, &Change::Write(body)));
    }
}
