//! Raw blocks, edits and the syntax check of written files.

use harness::script::{EditError, Input, apply_edit, blocks_after, syntax_warning};

use super::{assert_fails, output, run};

#[test]
fn a_block_keeps_its_body_byte_for_byte() {
    let body = "`${a}` \\n \"'\r\n\t// @end\n// @step no\n// @with\n// @ending\n/* é\n\n";
    assert_eq!(run(&format!("// @file a b.txt\n{body}// @end")).1, [format!("a b.txt={body}")]);
    assert_eq!(run(&format!("// @text t\n{body}// @end\nnote(t)")).1, [body]);
    assert_eq!(run("// @edit a\r\nold\r\n// @with\r\n// @end \r\n// @file b\n// @end\n").1, ["a:old\r\n->", "b="]);
}

#[test]
fn a_tag_lets_a_block_hold_any_line() {
    assert_eq!(run("// @file a <<X\n// @end\n// @end Y\n// @end X\n").1, ["a=// @end\n// @end Y\n"]);
    assert_eq!(run("// @edit a <<X\n// @with\n// @with X\n// @end\n// @end X").1, ["a:// @with\n->// @end\n"]);
}

#[test]
fn a_directive_inside_a_string_or_comment_is_text() {
    assert_eq!(run("note(`\n// @file a\n// @end\n`)\n/*\n// @file b\n*/").1, ["\n// @file a\n// @end\n"]);
    assert_eq!(output("if (false) {\n// @step inside\n}\n// @step between\nelse console.log(1)"), "1\n");
}

#[test]
fn a_misplaced_or_malformed_block_is_explained() {
    assert_fails("1;\n// @file a\ntext\n", 2, "has no `// @end`");
    assert_fails("// @edit a\nold\n// @end\n", 1, "exactly one `// @with`");
    assert_fails("// @file\n// @end\n", 1, "needs a path");
    assert_fails("// @text a-b\n// @end\n", 1, "name of a constant");
    assert_fails("  // @file a\ntext\n  // @end\n", 1, "column 0");
    let inside = "if (true) {\n// @file a\nA\n// @end\n}";
    assert_fails(inside, 2, "between top-level statements");
    assert_eq!(run(inside).0.pending.len(), 1);
    assert!(output("// @file a\nA\n// @file b\nB\n// @end\n").contains("line 3 became part of a"));
}

#[test]
fn the_blocks_after_a_line_can_be_recovered_from_the_source() {
    let source = "// @file a\nA\n// @end\nfoo()\n// @file b\nB\n// @end\n// @file c\nC\n// @end";
    let paths = |input| blocks_after(source, 3, input).into_iter().map(|block| block.path).collect::<Vec<_>>();
    assert_eq!((paths(Input::Cut), paths(Input::Whole)), (vec!["b".into()], vec!["b".into(), "c".into()]));
}

#[test]
fn an_edit_needs_exactly_one_match() {
    assert_eq!(apply_edit("a\nb\nc\n", "b\n", "").unwrap(), "a\nc\n");
    assert_eq!(apply_edit("a { color: red; }", "red\n", "blue\n").unwrap(), "a { color: blue; }");
    assert_eq!(apply_edit("x\ny\nx\n", "x\n", "z\n"), Err(EditError::Ambiguous(1, 3)));
    assert_eq!(apply_edit("aaa", "aa", "b"), Err(EditError::Ambiguous(1, 1)));
    assert_eq!(apply_edit("a", "", "b"), Err(EditError::Empty));
}

#[test]
fn an_edit_follows_the_file_s_line_breaks() {
    assert_eq!(apply_edit("a\r\nb\r\nc\r\n", "a\nb\n", "x\ny\nz\n").unwrap(), "x\r\ny\r\nz\r\nc\r\n");
    assert_eq!(apply_edit("a\r\nb", "b\n", "x\ny\n").unwrap(), "a\r\nx\r\ny");
    assert_eq!(apply_edit("a\nb\n", "a\r\n", "x\r\n").unwrap(), "x\nb\n");
}

#[test]
fn a_failed_edit_shows_the_nearest_text() {
    let text = "import a;\n\nfunction save() {\n    store.write(level);\n}\n";
    let missing = |line, nearest: &str| Err(EditError::Missing { line, nearest: nearest.into() });
    let reindented = apply_edit(text, "function save() {\n\tstore.write(level);\n", "");
    assert_eq!(reindented, missing(3, "function save() {\n    store.write(level);"));
    assert_eq!(apply_edit(text, "store.write(levels);\n", ""), missing(4, "    store.write(level);"));
    assert_eq!(apply_edit(text, "qqq\n", ""), Err(EditError::Unrelated));
    assert_eq!(apply_edit("", "a\n", ""), Err(EditError::Unrelated));
}

#[test]
fn a_written_file_with_a_syntax_error_gives_a_warning() {
    for (path, text) in [("a.tsx", "let a: A;\nlet b = <b>;"), ("a.js", "\nlet a: A"), ("a.json", "{\n\"a\": 1,}")] {
        assert!(syntax_warning(path, text).unwrap().starts_with(&format!("warning: {path}:2: syntax error")));
    }
    for (path, text) in [
        ("a.tsx", "export const A = <T,>(a: T) => <b>{a}</b>;"),
        ("a.js", "import a from 'a'; await a(<b />)"),
        ("tsconfig.json", "{ // why\n \"a\": 1, }"),
        ("a.json", "\u{feff}[]"),
        ("a.py", "def ("),
    ] {
        assert_eq!(syntax_warning(path, text), None);
    }
}
