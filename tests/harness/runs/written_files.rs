//! Files as people save them give the same result as clean ones, or a message that names the cause.

use super::team::*;

const RUBRIC: &str = "name: 標準\ncriteria:\n  - id: quality\n    description: Качество, très bien.\n    \
                      threshold: 6\n    anchors: { 3: Poor. }\n  - id: calm\n    sensor: page_error\n    max: 0\n";
const YAML_CONTRACT: &str = "- id: 1\n  kind: action\n  behavior: Добавить adds one.\n";
const MARKDOWN_CONTRACT: &str = "# Items\n\n- (action) Добавить\n  adds one.\n";
const SETTINGS: &str = "# 設定\nbudget: 7\n";
const MANIFEST: &str =
    "# Приложение\nservices:\n  web:\n    run: python3 -m http.server --bind 127.0.0.1 $PORT\n    ready: /\n";
const SPEC: &str = "# 計数器\n\nСчитает.\n\n## Sprints\n\n1. Adding\n";

fn utf16(text: &str, order: fn(u16) -> [u8; 2]) -> Vec<u8> {
    format!("\u{feff}{text}").encode_utf16().flat_map(order).collect()
}

fn quote_numbers(text: &str) -> String {
    ["6", "0", "1", "7"]
        .iter()
        .fold(text.replace("{ 3:", "{ \"3\":"), |text, n| text.replace(&format!(": {n}\n"), &format!(": \"{n}\"\n")))
}

/// Builds and evaluates with every kind of file saved in one form, under names with spaces.
fn reads_every_file(save: fn(&str) -> Vec<u8>) {
    let team = Team::new();
    let files = [
        ("my rubric.yaml", RUBRIC),
        ("my list.yaml", YAML_CONTRACT),
        ("my list.md", MARKDOWN_CONTRACT),
        ("my spec.md", SPEC),
    ];
    files
        .iter()
        .chain(&[("my site/harness-app.yaml", MANIFEST)])
        .for_each(|(name, text)| team.place.write(name, save(text)));
    team.place.write(team.place.home().join(".config/harness/harness.yaml"), save(SETTINGS));
    team.place.write("my site/index.html", COUNTER);

    for (index, contract) in ["--contract=my list.yaml", "--contract=my list.md"].into_iter().enumerate() {
        team.evaluator([graded(&CHECK_ADD.replace("\"add\"", "1"))]);
        let run = team.eval(&["my site", contract, "--rubric=my rubric.yaml", &format!("--dir=my run {index}")]);
        assert_eq!(run.exits(0).says("budget $7.00").items(), "1:pass");
        let prompt = team.server.requests("evaluator")[index].text();
        has(&prompt, "- 1 (action): Добавить adds one.\n");
        has(&prompt, "**quality** (0 to 10; needs 6). Качество, très bien.\n- 3: Poor.\n");
    }
    team.generator(["'thinking'"]).build(&["--spec=my spec.md", "--max-turns=1"]).exits(3);
    assert_eq!(team.place.read("run/spec.md"), SPEC);
    has(&team.told("generator", 0), "contract for \"Adding\"");
}

#[test]
fn with_a_byte_order_mark() {
    reads_every_file(|text| format!("\u{feff}{text}").into());
}

#[test]
fn in_utf16() {
    reads_every_file(|text| utf16(text, u16::to_le_bytes));
    reads_every_file(|text| utf16(&text.replace('\n', "\r\n"), u16::to_be_bytes));
}

#[test]
fn with_crlf_and_quoted_numbers() {
    reads_every_file(|text| quote_numbers(text).replace('\n', "\r\n").into());
}

#[test]
fn a_mistake_is_named_with_its_file_line_and_cause() {
    let team = Team::with_site(COUNTER, YAML_CONTRACT);
    let refuses = |name: &str, flag: &str, text: &[u8], causes: &[&str]| {
        team.place.write(name, text);
        causes.iter().fold(team.eval(&["site", flag]).exits(2), |run, cause| run.says(cause));
        std::fs::remove_file(team.place.path(name)).unwrap();
    };
    let rubric = |text: &str, causes: &[&str]| refuses("r.yaml", "--rubric=r.yaml", text.as_bytes(), causes);
    rubric(&RUBRIC.replace("threshold", "treshold"), &["r.yaml:5:5", "unknown field `treshold`"]);
    rubric(&RUBRIC.replace("id: calm", "id: Quality"), &["r.yaml:7:5", "used twice"]);
    rubric(&RUBRIC.replace("    threshold: 6\n", ""), &["r.yaml:3:5", "needs a `threshold`"]);
    rubric(&RUBRIC.replace(": 6", ": 6,5"), &["r.yaml:5:16", "not a number"]);
    rubric(&RUBRIC.replace("page_error", "page_errors"), &["r.yaml:8:13", "`page_error`"]);
    rubric(&format!("name: {}", "[".repeat(100_000)), &["nest deeper"]);
    rubric(&"#".repeat(2_000_000), &["1 MiB"]);
    refuses("r.yaml", "--rubric=r.yaml", b"name: caf\xe9", &["r.yaml", "save it as UTF-8"]);
    refuses("c.yaml", "--contract=c.yaml", YAML_CONTRACT.repeat(2).as_bytes(), &["c.yaml:4:3", "used twice"]);
    refuses("c.yaml", "--contract=c.yaml", b"- id: a\n  behaviour: x\n", &["c.yaml:2:3", "`behavior`"]);
    refuses("c.md", "--contract=c.md", b"- A1: x\n- A1: y\n", &["c.md:2", "used twice"]);
    refuses("c.md", "--contract=c.md", b"Only prose.\n", &["no items"]);
    let settings = "../home/.config/harness/harness.yaml";
    refuses(settings, "--rubric=smoke", b"\nbudgit: 5\n", &["harness.yaml:2:1", "unknown field `budgit`"]);
    refuses(settings, "--rubric=smoke", b"budget: lots\n", &["harness.yaml:1:9", "over 0"]);
}

#[test]
fn what_pasting_leaves_in_a_file_is_named_or_harmless() {
    let team = Team::with_site(COUNTER, "```yaml\n- { id: a, behavior: A. }\n```\n");
    team.eval_site().exits(2).says("Remove the Markdown fence");
    team.place.write("contract.yaml", "- id:\u{a0}a\n  behavior: A.\n");
    team.eval_site().exits(2).says("no-break space");
    team.place.write("coloured.md", "\x1b[32m- One.\x1b[0m\n- Two.\n");
    team.server.always("evaluator", crate::scripted::Reply::program(GRADE));
    assert_eq!(team.eval(&["site", "--contract=coloured.md"]).exits(3).items(), "1:unverified 2:unverified");
}
