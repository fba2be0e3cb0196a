//! Resets, faults and confinement, through the Rust API that checks and gates use.

use std::process::Command;
use std::thread;
use std::time::Duration;

use harness::browser::{
    Action, Browser, Click, ErrorKind, Incident, Locator, Matcher, Options, Query, Reading, Session, Shot, Size, Start,
    State, Subject, find,
};
use rustix::process::{Pid, Signal, kill_process, kill_process_group, test_kill_process_group};
use tokio_util::sync::CancellationToken;

use super::site::Site;

const VISIBLE: Matcher = Matcher::Be { state: State::Visible };

pub fn launch() -> Browser {
    Browser::launch(&find(None).unwrap()).unwrap()
}

pub fn session_with(browser: &Browser, site: &Site, options: Options) -> Session {
    let mut session = Session::open(browser, options).unwrap();
    session.set_app(&site.url, &[]);
    session
}

fn session(site: &Site) -> Session {
    session_with(&launch(), site, Options::default())
}

fn click(session: &mut Session, css: &str) -> harness::browser::Result<()> {
    session.act(&Locator::css(css), &Action::Click(Click::default()))
}

fn eval(session: &mut Session, source: &str) -> String {
    session.evaluate(&Subject::Page, source, None).unwrap().unwrap_or_default()
}

#[test]
fn a_reset_leaves_no_storage_of_any_kind() {
    let site = Site::new(&[("/", include_str!("pages/storage.html")), ("/worker.js", "")]);
    let mut session = session(&site);
    let empty = eval(&mut session, "stored()");
    assert_eq!(empty, "[0,0,0,0,0,0,0,0,1,1280]");
    for _ in 0..2 {
        eval(&mut session, "store()");
        session.set_viewport(Size::PHONE).unwrap();
        assert_eq!(eval(&mut session, "stored()"), "[3,1,1,1,1,1,1,4,2,390]");
        session.reset(Start::default()).unwrap();
        assert_eq!(eval(&mut session, "stored()"), empty);
    }
}

#[test]
fn a_reset_repeats_the_date_and_the_random_numbers_but_a_reload_does_not() {
    let site = Site::page("<p>Hello</p><script>var drawn = Math.random()</script>");
    let mut session = session(&site);
    let mut run = || {
        session.reset(Start { date: Some("2020-02-03T04:05:00Z".parse().unwrap()), seed: 7 }).unwrap();
        assert_eq!(eval(&mut session, "new Date().toISOString().slice(0, 15)"), "\"2020-02-03T04:0\"");
        let first = eval(&mut session, "drawn");
        session.reload().unwrap();
        (first, eval(&mut session, "drawn"))
    };
    let (first, second) = run();
    assert_ne!(first, second);
    assert_eq!(run(), (first, second));
}

#[test]
fn a_reset_takes_the_pointer_away_but_a_reload_does_not() {
    let mut session = session(&Site::page("<p style='margin: 100px'>Hello</p>"));
    let hovers = "async () => {
        for (let frame = 0; frame < 20 && !document.querySelector('p:hover'); frame++) await new Promise(requestAnimationFrame);
        return document.querySelectorAll('p:hover').length;
    }";
    click(&mut session, "p").unwrap();
    session.reload().unwrap();
    assert_eq!(eval(&mut session, hovers), "1");
    session.reset(Start::default()).unwrap();
    assert_eq!(eval(&mut session, hovers), "0");
}

#[test]
fn a_document_with_no_element_is_blank() {
    let mut session = session(&Site::page("<button onclick='document.open()'>Wipe</button>"));
    click(&mut session, "button").unwrap();
    assert_eq!(session.snapshot(None).unwrap(), "(nothing is shown)");
}

#[test]
fn failures_are_typed() {
    let site = Site::page("<button disabled>Save</button><p>a</p><p>b</p>");
    let mut session = session(&site);
    session.set_timeout(Duration::ZERO);
    assert_eq!(click(&mut session, "a").unwrap_err().kind, ErrorKind::NoMatch);
    assert_eq!(click(&mut session, "p").unwrap_err().kind, ErrorKind::Ambiguous);
    assert_eq!(click(&mut session, "button").unwrap_err().kind, ErrorKind::NotActionable);
    assert_eq!(click(&mut session, "p[").unwrap_err().kind, ErrorKind::Usage);
    assert_eq!(session.assert(&Locator::css("button"), &VISIBLE, true).unwrap_err().kind, ErrorKind::Mismatch);
    let matched = session.assert(&Locator::css("button"), &VISIBLE, false).unwrap();
    assert_eq!(matched, r#"locator("button"): button "Save", visible"#);
}

#[test]
fn a_mark_tells_what_changed_and_a_blanked_page_shows_nothing() {
    let site = Site::page("<h1>List</h1><button onclick='this.after(`Added`)'>Add</button>");
    let mut session = session(&site);
    let mark = session.mark().unwrap();
    assert_eq!(session.changes_since(&mark).unwrap(), "");
    click(&mut session, "button").unwrap();
    assert_eq!(session.changes_since(&mark).unwrap(), "+ \"Added\"");
    session.blank_out().unwrap();
    session.goto("/").unwrap();
    assert_eq!(session.read(&Locator::css("h1"), &Query::Count).unwrap(), Reading::Count(0));
    assert_eq!(session.news().unwrap().to_string(), "the page is blank");
    session.reset(Start::default()).unwrap();
    session.assert(&Locator::css("h1"), &VISIBLE, false).unwrap();
}

#[test]
fn an_endless_loop_is_named_and_the_page_comes_back() {
    let site =
        Site::new(&[("/", "<button onclick='for (;;);'>Spin</button>"), ("/load", "<script>for (;;);</script>")]);
    let mut session = session_with(&launch(), &site, Options { hang: Duration::from_secs(3), ..Options::default() });
    let error = click(&mut session, "button").unwrap_err();
    assert!(error.kind == ErrorKind::Page && error.message.contains("endless loop"), "{error}");
    assert!(session.news().unwrap().iter().any(Incident::is_crash));
    session.assert(&Locator::css("button"), &VISIBLE, false).unwrap();
    assert!(session.goto("/load").unwrap_err().message.contains("endless loop"));
    session.goto("/").unwrap();
    session.assert(&Locator::css("button"), &VISIBLE, false).unwrap();
}

#[test]
fn a_crashed_renderer_is_reported_and_its_page_comes_back() {
    let (site, browser) = (Site::new(&[("/deep", "<button>Go</button>")]), launch());
    let mut session = session_with(&browser, &site, Options::default());
    session.goto("/deep").unwrap();
    click(&mut session, "button").unwrap();
    eval(&mut session, "document.cookie = 'kept=1'");
    let group = browser.process_group().to_string();
    let renderers = Command::new("pgrep").args(["-g", &group, "-f", "type=renderer"]).output().unwrap().stdout;
    for id in String::from_utf8(renderers).unwrap().lines() {
        kill_process(Pid::from_raw(id.parse().unwrap()).unwrap(), Signal::KILL).unwrap();
    }
    // The call fails only if it was sent before the browser told of the crash.
    click(&mut session, "button").or_else(|_| click(&mut session, "button")).unwrap();
    assert!(session.news().unwrap().to_string().contains("crash of the page's process"));
    assert_eq!(eval(&mut session, "location.pathname + ' ' + document.cookie"), "\"/deep kept=1\"");
}

#[test]
fn the_locale_and_the_time_zone_are_fixed() {
    let mut session = session(&Site::page("<p>Hello</p>"));
    let settings =
        "(({ locale, timeZone }) => [locale, navigator.language, timeZone])(Intl.DateTimeFormat().resolvedOptions())";
    assert_eq!(eval(&mut session, settings), r#"["en-US","en-US","UTC"]"#);
}

#[test]
fn a_dead_browser_is_our_fault_and_is_started_again() {
    let (site, browser) = (Site::page("<button>Go</button>"), launch());
    let mut session = session_with(&browser, &site, Options::default());
    click(&mut session, "button").unwrap();
    kill_process_group(Pid::from_raw(browser.process_group() as i32).unwrap(), Signal::KILL).unwrap();
    assert_eq!(click(&mut session, "button").unwrap_err().kind, ErrorKind::Browser);
    click(&mut session, "button").unwrap();

    let group = Pid::from_raw(browser.process_group() as i32).unwrap();
    assert_ne!(group, rustix::process::getpgrp());
    assert!(test_kill_process_group(group).is_ok());
}

#[test]
fn cancelling_ends_a_wait() {
    let (site, cancel) = (Site::page("<p>Hello</p>"), CancellationToken::new());
    let options = Options { cancel: cancel.clone(), timeout: Duration::from_secs(3600), ..Options::default() };
    let mut session = session_with(&launch(), &site, options);
    session.goto("/").unwrap();
    let waiting = thread::spawn(move || click(&mut session, "button"));
    cancel.cancel();
    assert_eq!(waiting.join().unwrap().unwrap_err().kind, ErrorKind::Cancelled);
}

#[test]
fn the_page_stays_on_the_apps_origins() {
    let outside = Site::page("<p>Elsewhere</p>");
    let links =
        format!("<a id=a href={0}>a</a> <a id=b target=_blank href={0}>b</a> <iframe src={0}></iframe>", outside.url);
    let site = Site::page(&links);
    let mut session = session(&site);
    for address in [outside.url.as_str(), "file:///no/such/file", "javascript:1", "data:text/html,x"] {
        assert_eq!(session.goto(address).unwrap_err().kind, ErrorKind::Usage, "{address}");
    }
    for link in ["#a", "#b"] {
        click(&mut session, link).unwrap();
        assert_eq!(session.url().unwrap(), site.url.as_str());
        assert!(session.news().unwrap().to_string().contains("outside the app"));
    }
    assert_eq!(outside.requests(), [""; 0]);
}

#[test]
fn a_read_only_session_sends_no_write() {
    let site = Site::page("<form method=post action=/form><button>Send</button></form>");
    let mut session = session_with(&launch(), &site, Options { read_only: true, ..Options::default() });
    click(&mut session, "button").unwrap();
    eval(&mut session, "Promise.allSettled(['PUT', 'DELETE', 'GET'].map((method) => fetch('/', { method })))");
    eval(&mut session, "navigator.sendBeacon('/beacon', 'x')");
    assert!(session.news().unwrap().to_string().contains("--allow-writes"));
    assert!(site.requests().iter().all(|request| request.starts_with("GET")), "{:?}", site.requests());
}

#[test]
fn sessions_on_several_threads_share_nothing() {
    let (browser, site) =
        (launch(), Site::page("<button onclick='localStorage.n = +(localStorage.n ?? 0) + 1'>Add</button>"));
    thread::scope(|scope| {
        for clicks in 1..=3 {
            let mut session = session_with(&browser, &site, Options::default());
            scope.spawn(move || {
                (0..clicks).for_each(|_| click(&mut session, "button").unwrap());
                assert_eq!(eval(&mut session, "+localStorage.n"), clicks.to_string());
            });
        }
    });
}

#[test]
fn screenshots_fit_a_models_limits() {
    let site = Site::page("<body style='margin: 0; height: 9000px'><p style='width: 200px; height: 100px'>Tall</p>");
    let mut session = session(&site);
    let mut size = |shot| {
        let screenshot = session.screenshot(shot).unwrap();
        let image = image::load_from_memory(&screenshot.jpeg).unwrap();
        (image.width(), image.height(), screenshot.cut > 0)
    };
    let paragraph = Locator::css("p");
    assert_eq!(size(Shot::Window), (1280, 720, false));
    assert_eq!(size(Shot::FullPage), (480, 1500, true));
    assert_eq!(size(Shot::Element(&paragraph)), (200, 100, false));
}

#[test]
fn a_full_page_has_its_sticky_header_at_the_top_and_stays_scrolled() {
    let page = "<!doctype html><body style='margin: 0; height: 1400px'>\
                <header style='position: sticky; top: 0; height: 50px; background: red'></header>";
    let mut session = session(&Site::page(page));
    eval(&mut session, "scrollTo(0, 600)");
    let picture = image::load_from_memory(&session.screenshot(Shot::FullPage).unwrap().jpeg).unwrap().into_rgb8();
    assert!(picture.get_pixel(100, 25)[1] < 15 && picture.get_pixel(100, 625)[1] > 240);
    assert_eq!(eval(&mut session, "scrollY"), "600");
}
