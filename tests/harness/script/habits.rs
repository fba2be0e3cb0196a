//! What models really write either works or names the right call.

use super::{assert_fails, output};

#[test]
fn a_markdown_fence_is_skipped() {
    assert_eq!(output("```javascript\n1\n```\n"), "1\n");
    assert_eq!(output("```\nline()\n```"), "2\n");
}

#[test]
fn promise_methods_work_on_synchronous_calls() {
    assert_eq!(output("fail('x').catch((e) => e.message)"), "x\n");
    assert_eq!(output("const seen = fail('x').catch(() => false); seen === false"), "true\n");
    assert_eq!(output("await page.goto('/').then(() => 1).catch(() => 2).finally(() => console.log(0))"), "0\n1\n");
    assert_eq!(output("await fail(await 'y').catch((e) => e.message)"), "y\n");
    assert_eq!(output("Promise.reject(1).catch((n) => n + 1).then((n) => n * 2)"), "4\n");
    assert_eq!(output("await Promise.all([fs.read('a'), line()])"), "[\"text of a\",1]\n");
    assert_eq!(output("(() => { return(1).then((n) => n) })()"), "1\n");
    assert_fails("fail('still').then(() => 1)", 1, "still");
}

#[test]
fn a_function_s_source_is_the_text_as_written() {
    let text = "async () => {\n  a().then(b).catch(() => c(/* d */).finally(e));\n  (await f).g().catch(h);\n}";
    assert_eq!(output(&format!("const fn = {text};\nsource(fn)\nString(fn)")), format!("{text}\n{text}\n"));
}

#[test]
fn globals_may_be_required_imported_or_shadowed() {
    assert_eq!(output("const fs = require('node:fs'); fs.read('a')"), "text of a\n");
    assert_eq!(
        output("import { read as get } from 'fs';\nimport path from 'path'\nget(path.join('a', '../b'))"),
        "text of b\n"
    );
    assert_eq!(output("const page = 3; page"), "3\n");
    assert_fails("const page = await browser.newPage()", 1, "`page` is already open");
    assert_fails("const page = page", 1, "is a global already");
    assert_fails("require('child_process')", 1, "Use sh(command)");
}

#[test]
fn a_wrong_name_gets_the_right_one() {
    assert_fails("page.goTo('/')", 1, "page.goTo does not exist; did you mean page.goto?");
    assert_fails("page.waitForTimeout(5)", 1, "use sleep(ms)");
    assert_fails("page.xyzzy()", 1, "there are: goto, reload");
    assert_fails("main();\nfunction main() {}", 1, "Define functions before use");
    assert_fails("fetch('/')", 1, "http.get");
    assert_fails("const n: number = 1;", 1, "plain JavaScript");
}

#[test]
fn timers_fire_in_order_and_intervals_do_not_keep_a_program_alive() {
    assert_eq!(output("await new Promise((done) => setTimeout(done, 1, 'woke'))"), "woke\n");
    let source = "{ setTimeout(() => console.log(2), 200); setTimeout(() => console.log(1)); \
                  clearTimeout(setTimeout(() => fail('cleared'))); setInterval(() => {}, 5) }";
    assert_eq!(output(source), "1\n2\n");
    assert_fails("const t = setTimeout(() => {\n  fail('late');\n}, 1);", 2, "late");
}

#[test]
fn the_usual_web_globals_are_there() {
    let url =
        "const u = new URL('../b?x=1#h', 'http://localhost:81/a/c'); u.searchParams.set('y', 'é &'); u.port = 82; u";
    assert_eq!(output(url), "\"http://localhost:82/b?x=1&y=%C3%A9+%26#h\"\n");
    assert_eq!(output("new TextDecoder().decode(new TextEncoder().encode('é😀%'))\natob(btoa('x'))"), "é😀%\nx\n");
    assert_eq!(
        output("const a = { s: new Set([1]) }; a.a = a; structuredClone(a)"),
        "{\"s\":Set [1],\"a\":[circular]}\n"
    );
    assert_eq!(output("console.log('%s of', 1, [2], undefined)\nconsole.error(null)"), "1 of [2] undefined\nnull\n");
}

#[test]
fn locale_formatting_is_right_or_refused() {
    assert_eq!(
        output("[2100, -1234567.8912, 999].map((n) => n.toLocaleString()).join(' ')"),
        "2,100 -1,234,567.891 999\n"
    );
    assert_fails("(2100).toLocaleString('de')", 1, "page.evaluate");
    assert_fails("new Date().toLocaleDateString()", 1, "page.evaluate");
    assert_fails("new Intl.NumberFormat()", 1, "page.evaluate");
}

#[test]
fn text_is_sorted_as_a_browser_sorts_it() {
    let sorted = |words: &str, options: &str| {
        output(&format!("'{words}'.split(' ').sort((a, b) => a.localeCompare(b, 'en', {options})).join(' ')"))
    };
    assert_eq!(sorted("Zoe adam éa eb Adam a-z a_z 9 10 ~", "undefined"), "~ 10 9 a_z a-z adam Adam éa eb Zoe\n");
    assert_eq!(sorted("v10 V9 v2", "{ numeric: true }"), "v2 V9 v10\n");
    assert_eq!(sorted("É e d", "{ sensitivity: 'base' }"), "d É e\n");
}
