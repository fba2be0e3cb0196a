//! What the tree shows of each language.

use super::edit;
use crate::binary::Place;

#[track_caller]
fn assert_reads(path: &str, text: &str, expected: &[&str]) {
    let (_, output) =
        edit(path, text, "for (const n of all) console.log(n.line, n.parent?.name ?? '-', n.name, n.props)");
    assert_eq!(output.lines().collect::<Vec<_>>(), expected);
}

#[test]
fn modern_and_tailwind_css_is_read_in_full() {
    let css = "\u{feff}@import \"tailwindcss\" source(none);\n@custom-variant dark (&:is(.dark *));\n\
               @theme { --color-*: initial; --x: ; }\n@media (width >= 40rem) {\n  a:hover,\n  b { /* c */ \
               color: red !important;\n\
               &:focus { @apply hover:bg-x; background: url(data:a;b) } }\n}\n\
               @keyframes k { 12.5% { top: calc(1px + 2px) } }";
    let expected = [
        r#"3 - @theme {"--color-*":"initial","--x":""}"#,
        "4 - @media (width >= 40rem) {}",
        r#"5 @media (width >= 40rem) a:hover, b {"color":"red !important"}"#,
        r#"7 a:hover, b &:focus {"@apply":"hover:bg-x","background":"url(data:a;b)"}"#,
        "9 - @keyframes k {}",
        r#"9 @keyframes k 12.5% {"top":"calc(1px + 2px)"}"#,
    ];
    assert_reads("a.css", css, &expected);
}

#[test]
fn html_has_attributes_text_and_the_rules_of_its_style_sheets() {
    let html = "<style>a { top: 0 }</style>\n<p id=x hidden title='a &amp; b'>Q&A <!-- c --></p>\n<ul><li>a<br>b\n\
                <li>c\n</ul>";
    let expected = [
        "1 - style {}",
        r#"1 style a {"top":"0"}"#,
        r#"2 - p {"id":"x","hidden":true,"title":"a & b","text":"Q&A"}"#,
        "3 - ul {}",
        r#"3 ul li {"text":"a b"}"#,
        "3 li br {}",
        r#"4 ul li {"text":"c"}"#,
    ];
    assert_reads("a.html", html, &expected);
}

#[test]
fn jsx_tells_literals_from_code() {
    let tsx = "const A = <T,>(p: T) => (\n  <ul a=\"[&_svg]:x\" style={{ top: -1, color, m: [`a`] } as S} {...p}>\n\
               {p.map((x) => <li key={x}>No. {x}</li>)}\n<Ui.B on icon={<i />}>Tom &\n  Jerry</Ui.B></ul>\n);";
    let expected = [
        r#"2 - ul {"a":"[&_svg]:x","style":{"top":-1,"color":{"code":"color"},"m":["a"]},"...p":{"code":"...p"}}"#,
        r#"3 ul li {"key":{"code":"x"},"text":{"code":"No. {x}"}}"#,
        r#"4 ul Ui.B {"on":true,"icon":{"code":"<i />"},"text":"Tom & Jerry"}"#,
        "4 Ui.B i {}",
    ];
    assert_reads("a.tsx", tsx, &expected);
}

#[test]
fn json_objects_and_arrays_are_nodes_and_comments_are_allowed() {
    let expected = [r#"1 - $ {"a":[1,{"b":null}]}"#, r#"2 $ a [1,{"b":null}]"#, r#"2 a 1 {"b":null}"#];
    assert_reads("tsconfig.json", "{ // why\n\"a\": [1, { \"b\": null }], }", &expected);
}

#[test]
fn a_walk_filters_and_says_which_files_it_left_out() {
    let place = Place::with(&[
        ("a.css", "a {}"),
        ("src/b.css", "b {}"),
        ("src/c.tsx", "<c />"),
        ("src/broken.tsx", "\n<a></b>"),
        ("src/deep.html", &("<b>".repeat(300) + &"</b>".repeat(300))),
        ("src/open.html", &"<b>".repeat(5000)),
        ("src/deep.json", &"[".repeat(5000)),
        ("src/deep.css", &"@x{".repeat(5000)),
        ("package-lock.json", "{}"),
        ("node_modules/d/d.css", "d {}"),
    ]);
    place.write("latin1.css", b"e { content: '\xe9' }");
    let program = "const names = (filter) => [...tree.walk(filter)].map((n) => n.name).filter((n) => n != \
                   '@x').join('');\n\
                   [names(), names({ glob: '*.css' }), names({ glob: 'src/*.css' }), names({ kind: 'element' \
                   })].join()";
    (place.exec(program).exits(0).says("abc,ab,b,c\n"))
        .says("tree: left out latin1.css: it is not UTF-8 text")
        .says("tree: left out src/broken.tsx:2: ")
        .says("tree: left out src/open.html:1: ")
        .says("tree: left out src/deep.html:1: elements nest deeper");
    place.exec("tree.walk({ kind: 'css' })").exits(1).says("expected one of `rule`, `element`, `json`");
    place.exec("tree.get('../outside.css#0@00')").exits(1).says("outside the app's folder");
}

#[test]
fn an_id_holds_until_the_file_is_changed_by_other_means() {
    let place = Place::with(&[("a.css", "a { top: 0 }\nb { top: 0 }\n")]);
    let id = place.exec("[...tree.walk()][1].id").exits(0).stdout.trim().to_owned();
    place.exec(&format!("[tree.get('{id}').name, tree.get('nonsense')]")).exits(0).says(r#"["b",null]"#);
    let program = "const [a] = tree.walk();\n// @file a.css\nc { top: 0 }\n// @end\na.patch({ top: 1 })";
    place.exec(program).exits(1).says("a.css was changed by other means, so this node is stale");
    place.exec(&format!("tree.get('{id}')")).exits(1).says("stale");
    assert_eq!(place.read("a.css"), "c { top: 0 }\n");
}

#[test]
fn a_file_that_is_restored_after_a_write_is_read_afresh() {
    let program = "all[0].patch({ top: 1 }); tree.remove(all[1]);\n// @file a.css\na { top: 0 } b {}\n// @end\n\
                   [...tree.walk()].map((node) => node.props)";
    assert_eq!(edit("a.css", "a { top: 0 } b {}\n", program).1, r#"[{"top":"0"},{}]"#);
}

#[test]
fn handles_follow_the_tree_s_own_writes() {
    let program = "const [a, b, c, d] = all; void a.props;
        const added = tree.insert('x', { before: a, props: { top: 1 } }); tree.remove(b); d.patch({ top: 2 });
        [added.line, a.line, d.line, d.name, d.props, tree.get(d.id) === d, tree.get(c.id), c.name];
        for (const node of tree.walk()) { console.log(node.name); if (node === a) tree.remove(d) }
        c.patch({ top: 1 }).catch((error) => error.message.includes('removed'))";
    let (_, output) = edit("a.css", "a {}\nb { c {} }\nd { top: 0 }\n", program);
    assert_eq!(output, "[1,5,6,\"d\",{\"top\":\"2px\"},true,null,\"c\"]\nx\na\ntrue");
}
