//! The same interactions here and in playwright-core, on the same browser.

use std::collections::BTreeMap;
use std::process::Command;

use serde_json::Value;

use super::site::Site;
use crate::binary::{Place, finish};

const HERE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/harness/browser/parity");
const SECOND: &str = "<title>Second</title><h1>Second</h1><input aria-label=Word><p style='height: 300px'></p>\
                      <button onclick='document.querySelector(`h1`).append(document.querySelector(`input`).value)'>Go</button>";

/// Plain widgets at `/`, and React and Radix at `/widgets`.
pub fn site() -> Site {
    let mut esbuild = Command::new(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/node_modules/.bin/esbuild"));
    esbuild.args(["widgets.jsx", "--bundle", "--minify", "--jsx=automatic"]).current_dir(HERE);
    let widgets = finish(&mut esbuild, "").exits(0).stdout;
    Site::new(&[
        ("/", include_str!("plain.html")),
        ("/second", SECOND),
        ("/widgets", include_str!("widgets.html")),
        ("/widgets.js", &widgets),
    ])
}

#[test]
fn interactions_have_the_same_outcome_as_in_playwright() {
    let (site, place) = (site(), Place::new());
    let cases = include_str!("cases.js").replace("export async", "async");
    let ours =
        place.exec_with(&[site.url.as_str()], &format!("{cases}\nJSON.stringify(await runCases(page))")).exits(0);

    let mut node = Command::new("node");
    node.arg(format!("{HERE}/playwright.mjs")).arg(harness::browser::find(None).unwrap()).arg(site.url.as_str());
    let theirs = finish(&mut node, "").exits(0);

    let outcomes = |text: &str| serde_json::from_str::<BTreeMap<String, Value>>(text.lines().next().unwrap()).unwrap();
    let (ours, theirs) = (outcomes(&ours.stdout), outcomes(&theirs.stdout));
    assert!(theirs.len() >= 50);
    let is_wrong = |(name, outcome): &(&String, &Value)| {
        ours.get(*name) != Some(outcome) || outcome.get("threw").is_some() != name.starts_with("refuses")
    };
    let describe = |(name, outcome)| format!("{name}\n  Playwright: {outcome}\n  ours:       {}", ours[name]);
    let wrong: Vec<_> = theirs.iter().filter(is_wrong).map(describe).collect();
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}
