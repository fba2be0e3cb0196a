use std::os::unix::fs::symlink;

use harness::app::Mode;

use super::{Project, ask, exchange};
use crate::workspace::put;

#[test]
fn a_static_site_is_served_as_it_is_now() {
    let files = [("index.html", "home"), ("docs/index.html", "docs"), ("about.html", "about"), ("é 1.mjs", "module")];
    let project = Project::new(&files);
    let app = project.started(Mode::Dev);
    assert_eq!(["/?a=1", "/docs/", "/about"].map(|path| ask(&app, &format!("GET {path}"))), ["home", "docs", "about"]);
    assert!(exchange(&app, "GET /docs?a=1", "").contains("location: /docs/?a=1\r\n"));
    let module = exchange(&app, "GET /%C3%A9%201.mjs", "");
    assert!(module.contains("/javascript") && module.contains("no-store") && module.ends_with("module"), "{module}");
    project.put(&[("index.html", "edited")]);
    assert_eq!(ask(&app, "GET /"), "edited");
    assert_eq!(ask(&app, "GET /missing"), "404 Not Found");
    assert_eq!(ask(&app, "POST /"), "405 Method Not Allowed");
}

#[test]
fn an_unknown_page_is_a_route_only_in_a_single_page_app() {
    let (shell, wants_page) = (r#"<div id="root"></div>"#, "Accept: text/html\r\n");
    let project = Project::new(&[("index.html", shell), ("about.html", "about")]);
    let app = project.started(Mode::Dev);
    assert!(exchange(&app, "GET /posts/1", wants_page).ends_with(shell));
    assert!(exchange(&app, "GET /about", wants_page).ends_with("about"));
    assert!(exchange(&app, "GET /gone.html", wants_page).ends_with("404 Not Found"));
    assert_eq!(ask(&app, "GET /api/posts"), "404 Not Found");
    project.put(&[("index.html", "<a href=/posts/1>First</a>")]);
    assert!(exchange(&app, "GET /posts/1", wants_page).ends_with("404 Not Found"));
}

#[test]
fn media_can_be_read_in_ranges() {
    let project = Project::new(&[("index.html", ""), ("a.wav", "0123456789"), ("big.txt", &"ab".repeat(1_500_000))]);
    let app = project.started(Mode::Dev);
    for (range, span, body) in
        [("2-4", "2-4", "234"), ("7-", "7-9", "789"), ("-2", "8-9", "89"), ("8-99", "8-9", "89"), ("10-", "*", "")]
    {
        let response = exchange(&app, "GET /a.wav", &format!("Range: bytes={range}\r\n"));
        assert!(response.contains(&format!("content-range: bytes {span}/10")), "{response}");
        assert!(response.ends_with(&format!("\r\n\r\n{body}")), "{response}");
    }
    assert!(ask(&app, "GET /big.txt") == "ab".repeat(1_500_000));
}

#[test]
fn nothing_outside_the_folder_and_no_dotfile_is_served() {
    let project = Project::new(&[("index.html", "home"), (".env", "secret"), (".git/config", "secret")]);
    put(project.dir.path(), &[("outside.txt", "secret")]);
    for (target, link) in [("../outside.txt", "out.txt"), (".env", "env.txt"), ("index.html", "home.html")] {
        symlink(target, project.source().join(link)).unwrap();
    }
    let app = project.started(Mode::Dev);
    for path in ["/../outside.txt", "/%2e%2e%2foutside.txt", "/out.txt", "/.env", "/%2eenv", "/env.txt", "/.git/config"]
    {
        assert_eq!(ask(&app, &format!("GET {path}")), "404 Not Found", "{path}");
    }
    assert_eq!(ask(&app, "GET /home.html"), "home");
    assert!(exchange(&app, "GET /", "Host: elsewhere.example\r\n").ends_with("403 Forbidden"));
}
