//! The survey that rubrics and gates use.

use harness::browser::{Findings, Options, Survey};
use harness::domain::sensor::Sensor;

use super::lifecycle::{launch, session_with};
use super::site::Site;

const ALL: [Sensor; 11] = [
    Sensor::PageError,
    Sensor::ConsoleError,
    Sensor::FailedRequest,
    Sensor::BlankPage,
    Sensor::DeadControl,
    Sensor::Overflow,
    Sensor::Overlap,
    Sensor::Contrast,
    Sensor::UnnamedControl,
    Sensor::BrokenImage,
    Sensor::SilentAudio,
];

fn survey(site: &Site, throwaway: bool) -> Findings {
    let mut reset = || Ok(());
    let reset_data = throwaway.then_some(&mut reset as &mut dyn FnMut() -> Result<(), String>);
    let mut session = session_with(&launch(), site, Options::default());
    session.set_timeout(std::time::Duration::from_secs(1));
    session.survey(Survey { sensors: &ALL, pages: 2, reset_data, locate: &|_| None }).unwrap()
}

#[test]
fn every_sensor_finds_its_flaw() {
    let Findings { mut observations, server_errors } =
        survey(&Site::new(&[("/", include_str!("pages/flawed.html")), ("/empty", "<div id=root></div>")]), true);
    observations.sort_by_key(|found| (found.sensor, found.message.clone()));
    assert!(ALL.iter().all(|sensor| observations.iter().any(|found| found.sensor == *sensor)), "{observations:#?}");
    let lines: Vec<_> = observations.iter().map(|found| format!("{}: {found}", found.sensor)).collect();
    insta::assert_snapshot!(lines.join("\n"));
    assert_eq!(server_errors.iter().map(|found| &found.message).collect::<Vec<_>>(), ["GET /status/503: 503"]);
}

#[test]
fn no_sensor_fires_on_a_correct_page() {
    let outside = Site::new(&[]);
    let page = include_str!("pages/flawless.html").replace("OUTSIDE/", outside.url.as_str());
    assert_eq!(survey(&Site::page(&page), true).observations, []);
}

#[test]
fn nothing_is_clicked_unless_the_data_is_throwaway() {
    let site = Site::page("<button onclick='fetch(`/`, { method: `DELETE` })'>Wipe</button><button>Idle</button>");
    assert_eq!(survey(&site, false).observations, []);
    assert!(site.requests().iter().all(|request| request.starts_with("GET")));
}
