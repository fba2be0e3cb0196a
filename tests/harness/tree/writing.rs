//! Writes change only the bytes that must change, and never break a file.

use std::os::unix::fs::MetadataExt;

use super::edit;
use crate::binary::Place;

const VITE: [(&str, &str); 6] = [
    ("package.json", "{\n  \"scripts\": { \"dev\": \"vite\" },\n  \"devDependencies\": { \"vite\": \"^8\" }\n}\n"),
    (
        "index.html",
        "<!doctype html>\n<html>\n  <head>\n    <meta name=\"theme-color\" content=\"#646cff\">\n  </head>\n  \
         <body>\n    \
         <div id=\"root\"></div>\n    <script type=\"module\" src=\"/src/App.tsx\"></script>\n  </body>\n</html>\n",
    ),
    (
        "src/index.css",
        ":root {\r\n\t--brand:   #646cff; /* ours */\r\n}\r\n\
         @media (width >= 40rem) {\r\n\ta{border:1px solid #646cff}\r\n}\r\n",
    ),
    (
        "src/App.tsx",
        "import theme from './theme.json'\n\nexport const App = ({ on }: { on: boolean }) => (\n  \
         <main className='[&_svg]:text-[#646cff]' style={{ color: '#646cff', top: 0 }}>\n    Tom &amp; Jerry & \
         {theme.name}\n    \
         <path fill=\"#646cff\" stroke={on ? '#646cff' : 'none'} />\n  </main>\n)\n",
    ),
    (
        "src/theme.json",
        "{\n    \"name\": \"caf\\u00e9\",\n    \"editor.tint\": \"#646cff\",\n    \"ramp\": [1.50, \"#646cff\"]\n}",
    ),
    ("src/other.css", "b { color: blue }"),
];

#[track_caller]
fn assert_edits(path: &str, before: &str, program: &str, after: &str) -> String {
    let (text, output) = edit(path, before, program);
    assert_eq!(text, after, "{output}");
    output
}

#[test]
fn one_program_replaces_a_brand_colour_across_a_vite_project_with_a_minimal_diff() {
    let place = Place::with(&VITE);
    let program = "for (const node of tree.walk()) {
          node.patch(JSON.parse(JSON.stringify(node.props).replaceAll('#646cff', '#e11d48')));
        }";
    assert!(!place.exec(program).exits(0).stdout.contains("tree:"));
    for (path, text) in VITE {
        assert_eq!(place.read(path), text.replace("#646cff", "#e11d48"));
    }
}

#[test]
fn a_patch_that_changes_nothing_leaves_the_files_alone() {
    let place = Place::with(&VITE);
    let inodes = || VITE.map(|(path, _)| place.path(path).metadata().unwrap().ino());
    let before = inodes();
    place.exec("let n = 0; for (const node of tree.walk()) { node.patch(node.props); n++ }\nn").exits(0).says("17");
    assert_eq!(inodes(), before);
}

#[test]
fn declarations_are_added_and_removed_in_the_manner_of_the_file() {
    let program = "all[0].patch({ top: null, backgroundColor: 'red;', width: 4, lineHeight: 2 })";
    let after =
        "a {\r\n\tleft: 0; /* why */\r\n\tbackground-color: red;\r\n\twidth: 4px;\r\n\tline-height: 2;\r\n}\r\n";
    assert_edits("a.css", "a {\r\n\ttop: 0;\r\n\ttop: 1vh;\r\n\tleft: 0; /* why */\r\n}\r\n", program, after);
    assert_edits("a.css", "a { top: 0 }", "all[0].patch({ left: 0 })", "a { top: 0; left: 0 }");
}

#[test]
fn a_number_gets_px_only_where_it_is_a_length() {
    let program = "all[0].patch({ stopOpacity: 0.5, flexBasis: 8, textIndent: 2 })";
    assert_edits(
        "a.css",
        "a { top: 0 }",
        program,
        "a { top: 0; stop-opacity: 0.5; flex-basis: 8px; text-indent: 2px }",
    );
}

#[test]
fn a_style_sheet_named_from_the_current_folder_keeps_its_nodes() {
    let program = "tree.insert('b', { parent: './a.css' }); all[0].patch({ top: 0 })";
    assert_edits("a.css", "a { left: 0 }\n", program, "a { left: 0; top: 0 }\n\nb {}\n");
}

#[test]
fn a_write_applies_what_is_valid_and_reports_the_rest_at_the_end() {
    let program =
        "all[0].patch({ opacity: 7, color: 'red; } b {', top: NaN, left: 'calc(1px', width: '-3rem', z: 1 }); 'done'";
    let output = assert_edits("a.css", "a { opacity: 0; }", program, "a { opacity: 1; width: 0rem; z: 1; }");
    let expected = "done\ntree: a.css:1: clamped opacity: 7 became 1\n\
        tree: a.css:1: skipped color: `color: red; } b {` would break the syntax\n\
        tree: a.css:1: skipped top: NaN cannot be written\n\
        tree: a.css:1: skipped left: `left: calc(1px` would break the syntax\n\
        tree: a.css:1: clamped width: -3rem became 0rem";
    assert_eq!(output, expected);
}

#[test]
fn a_computed_value_is_replaced_only_by_explicit_code() {
    let before = "<a b={x} c={y} d={z} style={{ color, top: f() }}>{n} items</a>";
    let program =
        "all[0].patch({ b: 'no', c: { code: 'y + 1' }, d: null, 'style.color': { code: 'ink' }, 'style.top': 1,
        text: 'no', e: { code: '1 +' } })";
    let after = "<a b={x} c={y + 1} style={{ color: ink, top: f() }}>{n} items</a>";
    let output = assert_edits("a.jsx", before, program, after);
    for note in [
        "skipped b: it is computed (x)",
        "removed the computed d={z}",
        "skipped style.top",
        "skipped text",
        "skipped e",
    ] {
        assert!(output.contains(note), "{note} is not in {output}");
    }
}

#[test]
fn text_stays_text_in_every_language() {
    let program = r#"const text = `"<b>' {x} &amp; \\`; all[0].patch({ title: text, text });
        [all[0].props.title === text, all[0].props.text === text].join()"#;
    for (path, text) in [("a.tsx", "<a />"), ("a.tsx", "<a title={'x'}>y</a>"), ("a.html", "<a></a>"), ("a.json", "{}")]
    {
        assert_eq!(edit(path, text, program).1, "true,true", "{text}");
    }
    let script = "all[0].patch({ text: '</script><b>', 'on x': 1 }); all[2].patch({ content: '\"</style>\"' })";
    let page = "<script>a < b</script><style>a { top: 0 }</style>";
    assert_eq!(assert_edits("a.html", page, script, page).matches("skipped").count(), 3);
}

#[test]
fn attributes_and_styles_take_either_spelling() {
    let program =
        "all[0].patch({ class: 'c', 'style.font-size': 9, 'style.opacity': 2, on: true, n: 1, id: null, text: 'Hi' })";
    let after = "<a className=\"c\" style={{ fontSize: 9, opacity: 1 }} on n={1}>Hi</a>";
    assert_edits("a.tsx", "<a id=\"x\" />", program, after);
    let program =
        "all[0].patch({ className: 'c', 'style.fontSize': 9, 'style.top': null, hidden: false, 'aria-busy': false })";
    let after = "<p style='left: 0; font-size: 9px' class=\"c\" aria-busy=\"false\">x</p>";
    assert_edits("a.html", "<p hidden style='top: 0; left: 0'>x</p>", program, after);
}

#[test]
fn dot_paths_and_sparse_arrays_patch_nested_values() {
    let before =
        "{\n  \"a.b\": { \"c\": 1 },\n  \"list\": [1, 2, { \"x\": 1 }],\n  \"name\": \"n\",\n  \"last\": 0\n}\n";
    let program = "all[0].patch({ 'a.b.c': 2, list: [, 5], 'list[2].y': 2, 'list.9': 9, 'name.x': 1, last: \
                   null, 'p.q': [null] })";
    let after = "{\n  \"a.b\": { \"c\": 2 },\n  \"list\": [1, 5, { \"x\": 1, \"y\": 2 }, 9],\n  \"name\": \"n\",\n  \
                 \"p\": { \"q\": [null] }\n}\n";
    let output = assert_edits("a.json", before, program, after);
    assert!(output.contains("clamped list.9") && output.contains("skipped name: it is neither"), "{output}");
    assert_edits("a.json", r#"{"a":null}"#, "all[0].patch(all[0].props)", r#"{"a":null}"#);
    assert_edits("a.json", "[1, 2, 3, 4]", "all[0].patch([null, , 0, null])", "[2, 0]");
    assert_edits("a.json", r#"{"a":[{"x":1,"y":2},3]}"#, "all[0].patch({ a: [{ x: null }] })", r#"{"a":[{"x":null}]}"#);
}

#[test]
fn paths_into_one_item_of_an_array_are_all_applied() {
    let program = "all[0].patch({ 0: null, '1.a.x': 1, '1.a.y': 2, '1.b': 3 })";
    assert_edits("a.json", r#"[0, { "a": {} }]"#, program, r#"[{ "a": { "x": 1, "y": 2 }, "b": 3 }]"#);
}

#[test]
fn nodes_are_inserted_and_removed_on_their_own_lines() {
    let program = "tree.insert('li', { parent: named('ul'), props: { text: 'z' } });
        tree.insert('hr', { parent: named('ul'), before: named('li') });
        tree.insert('i', { parent: named('Box') }); tree.remove(named('p')); tree.remove(named('b'))";
    let before = "<ul>\n  <li>a</li>\n  <p />\n  {on && <b />}\n  <Box a />\n</ul>;\n";
    let after = "<ul>\n  <hr />\n  <li>a</li>\n  {on && null}\n  <Box a>\n    <i />\n  </Box>\n  <li>z</li>\n</ul>;\n";
    assert_edits("a.jsx", before, program, after);

    let program = "tree.remove(named('a')); tree.insert('d', { parent: named('@media x'), props: { top: 0 } });
        tree.insert('e', { parent: 'a.css', props: { top: 0 } })";
    let after = "@media x {\n  c {}\n  d {\n    top: 0;\n  }\n}\n\ne {\n  top: 0;\n}\n";
    assert_edits("a.css", "a {}\n\n@media x {\n  c {}\n}\n", program, after);

    let program = "tree.insert('n', { parent: all[0], before: named('a'), props: { x: 1 } }); tree.remove(named('b'))";
    assert_edits("a.json", "{\n  \"a\": [],\n  \"b\": {}\n}", program, "{\n  \"n\": { \"x\": 1 },\n  \"a\": []\n}");
}

#[test]
fn elements_without_end_tags_can_be_edited() {
    let program = "for (const node of all) node.patch({ id: node.name }); named('li').patch({ text: 'z' })";
    let after = "<ul id=\"ul\">\n<li id=\"li\">z\n<li id=\"li\"><b id=\"b\">b\n</ul><p id=\"p\">c";
    assert_edits("a.html", "<ul>\n<li>a\n<li><b>b\n</ul><p>c", program, after);
}

#[test]
fn an_insertion_that_would_break_the_file_is_refused() {
    for (path, text, name) in [
        ("a.css", "a {}", "b { c"),
        ("a.css", "a {}", "b {} c"),
        ("a.tsx", "<a />", "1b"),
        ("a.html", "<p>x</p>", "div"),
        ("a.html", "<br>", "b"),
        ("a.json", "{ \"b\": 1 }", "b"),
    ] {
        let place = Place::with(&[(path, text)]);
        place.exec(&format!("tree.insert('{name}', {{ parent: [...tree.walk()][0] }})")).exits(1).says("cannot insert");
        assert_eq!(place.read(path), text);
    }
}

#[test]
fn after_random_writes_the_handles_agree_with_a_fresh_read() {
    let place = Place::with(&VITE);
    let describe = "JSON.stringify([...tree.walk()].map((n) => [n.path, n.line, n.name, n.parent?.name, n.props]))";
    let output = place.exec(&format!("{}\n{describe}", include_str!("shuffle.js"))).exits(0).stdout;
    let fresh = place.exec(describe).exits(0).stdout;
    assert_eq!(output.lines().next(), Some(fresh.trim_end()));
}
