//! From what a browser shows to where it is written.

use harness::sandbox::{Access, Files};
use harness::tree::{Found, Tree, Wanted};
use tokio_util::sync::CancellationToken;

use crate::binary::Place;

fn places(found: &[Found]) -> Vec<String> {
    found.iter().map(|found| format!("{}:{}", found.path, found.line)).collect()
}

fn tree(place: &Place) -> Tree {
    Tree::new(Files::open(place.path(""), Access::ReadOnly).unwrap())
}

#[test]
fn rules_are_found_by_the_browser_s_spelling_of_their_selectors() {
    let place =
        Place::with(&[("a.css", "p {}\nul>li:before,\n[a='b'] {}"), ("b.html", "<p></p>\n<style>p {}</style>")]);
    let mut tree = tree(&place);
    let found = tree.rules(&["ul > li::before, [a=\"b\"]", "p", "absent"], &CancellationToken::new()).unwrap();
    assert_eq!(places(&found), ["a.css:2", "a.css:1", "b.html:2"]);
    assert!(tree.contains(&found[0].id.parse().unwrap()).unwrap());
}

#[test]
fn elements_are_ranked_by_how_much_they_share_with_the_page_s() {
    let tsx = "<div>\n<button className='btn'>Undo</button>\n\
               <button className={cn('btn', on && 'main')}>Save</button>\n\
               <button id='other'>Save</button>\n<Action>Save</Action>\n<a>Save</a>\n<Other />\n</div>";
    let classes = vec!["btn".into(), "main".into()];
    let wanted = Wanted { tag: "button".into(), classes, text: " Save ".into(), ..Wanted::default() };
    let place = Place::with(&[("a.tsx", tsx)]);
    let found = tree(&place).elements(&wanted, &CancellationToken::new()).unwrap();
    assert_eq!(places(&found), ["a.tsx:3", "a.tsx:5", "a.tsx:2"]);
}
