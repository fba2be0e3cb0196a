//! Reading the page: values, assertions, outlines, sound and news.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::call::{Depth, Op};
use super::monitor::Seen;
use super::tab::Health;
use super::{
    Dialog, DialogAnswer, Download, Error, ErrorKind, Incident, Locator, Matcher, News, Query, Rect, Result, Session,
};

/// The most bytes in a snapshot.
const SNAPSHOT_LIMIT: usize = 8 * 1024;
const LONGEST_LISTENING: Duration = Duration::from_secs(60);
/// How long a page may stay empty while it starts, before the news calls it blank.
const BLANK_PATIENCE: Duration = Duration::from_secs(1);

/// The answer to a [`Query`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Reading {
    /// No such attribute, or no box.
    Nothing,
    /// A state.
    Flag(bool),
    /// A count.
    Count(u32),
    /// A text, a value or an attribute.
    Text(String),
    /// The text of each match.
    Texts(Vec<String>),
    /// A box in the window.
    Box(Rect),
}

/// What the page sent to the speakers.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Sound {
    /// Whether nothing rose above -60 dB.
    pub silent: bool,
    /// The mean level, where 1 is full scale.
    pub rms: f64,
    /// The highest level.
    pub peak: f64,
    /// The fundamental of the loudest part, if it has one.
    pub pitch_hz: Option<f64>,
    /// When each new sound began.
    pub onsets_ms: Vec<u32>,
    /// From -1, for the left speaker alone, to 1. Silence has none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub balance: Option<f64>,
}

/// What a rendered element gives away about where it was written.
#[derive(Clone, Debug, Deserialize)]
pub struct Clues {
    /// Its tag, in lower case.
    pub tag: String,
    /// Its `id`, or nothing.
    pub id: String,
    /// Its classes.
    pub classes: Vec<String>,
    /// Its other attributes.
    pub attributes: Vec<(String, String)>,
    /// The start of its text.
    pub text: String,
    /// The selectors of the CSS rules that match it, last rule first.
    pub selectors: Vec<String>,
}

/// What an evaluated function is called with, before its argument.
#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Subject {
    /// Nothing.
    Page,
    /// The only match.
    One(Locator),
    /// An array of the matches.
    All(Locator),
}

#[derive(Deserialize)]
pub(super) struct View {
    url: String,
    title: String,
    /// The part of the document that is in the window.
    pub(super) window: Rect,
    pub(super) height: f64,
}

impl Session {
    /// Reads from a locator, once the page has settled.
    pub fn read(&mut self, locator: &Locator, query: &Query) -> Result<Reading> {
        self.prepare(Some(locator), Depth::Reading)?;
        match self.call_on(locator, |steps| Op::Read { steps, query })? {
            Reading::Box(rect) => {
                Ok(Reading::Box(self.placements(locator)?.into_iter().fold(rect, |rect, at| at.rect(rect))))
            }
            reading => Ok(reading),
        }
    }

    /// Tests until the matcher holds or the time-out is over. An empty locator is the page. Gives what matched.
    pub fn assert(&mut self, locator: &Locator, matcher: &Matcher, negated: bool) -> Result<String> {
        self.prepare(Some(locator), if matcher.may_hold_too_early(negated) { Depth::Action } else { Depth::Input })?;
        self.progress.asserted_on = Some(locator.clone()).filter(|locator| !locator.0.is_empty());
        self.call_on(locator, |steps| Op::Assert { steps, matcher, negated })
    }

    pub(super) fn view(&mut self) -> Result<View> {
        self.prepare(None, Depth::Reading)?;
        self.call(&Op::View)
    }

    /// The page's address.
    pub fn url(&mut self) -> Result<String> {
        Ok(self.view()?.url)
    }

    /// The page's title.
    pub fn title(&mut self) -> Result<String> {
        Ok(self.view()?.title)
    }

    /// A short outline of the page, or of one element.
    pub fn snapshot(&mut self, locator: Option<&Locator>) -> Result<String> {
        self.prepare(locator, Depth::Reading)?;
        match locator {
            Some(locator) => {
                self.call_on(locator, |steps| Op::Snapshot { steps: Some(steps), limit: SNAPSHOT_LIMIT, inert: true })
            }
            None => self.call(&Op::Snapshot { steps: None, limit: SNAPSHOT_LIMIT, inert: false }),
        }
    }

    /// What an element gives away about its source.
    pub fn clues(&mut self, locator: &Locator) -> Result<Clues> {
        self.prepare(Some(locator), Depth::Action)?;
        self.call_on(locator, |steps| Op::Clues { steps: Some(steps) })
    }

    /// Where to look after a failure: the element that last took input, or else the last that was asserted on.
    pub fn suspect(&mut self) -> Option<Clues> {
        let remembered = self.call_within(&[], &Op::Clues { steps: None }, Duration::ZERO).ok().flatten();
        remembered.or_else(|| {
            // The page has been loaded anew since, or took no input.
            [self.progress.acted_on.clone(), self.progress.asserted_on.clone()].into_iter().flatten().find_map(
                |locator| {
                    let (frames, steps) = locator.split();
                    self.call_within(&frames, &Op::Clues { steps: Some(steps) }, Duration::ZERO).ok()
                },
            )
        })
    }

    /// Runs JavaScript in the page, with no user gesture. A function is called with the subject and `arg`.
    ///
    /// `arg` and the result are JSON, and `None` stands for `undefined`.
    pub fn evaluate(&mut self, on: &Subject, source: &str, arg: Option<&str>) -> Result<Option<String>> {
        let (locator, all) = match on {
            Subject::Page => (None, false),
            Subject::One(locator) => (Some(locator), false),
            Subject::All(locator) => (Some(locator), true),
        };
        self.prepare(locator, Depth::Reading)?;
        let (frames, steps) = locator.map(Locator::split).unzip();
        let frames = frames.unwrap_or_default();
        if let Some(locator) = locator {
            let query = if all { &Query::Count } else { &Query::Box };
            self.call_on::<Reading>(locator, |steps| Op::Read { steps, query })?;
        }
        let timeout = self.options.timeout.max(Duration::from_secs(5)).as_millis();
        let op = Op::Evaluate { steps, all, source, arg, timeout };
        // It is never tried twice, since it may have had its effect.
        let realm = self.realm_of(&frames, self.options.timeout)?.ok_or_else(|| Error::page("the frame is loading"))?;
        let json: Option<Option<String>> = self.try_in(realm, &op, Duration::ZERO)?;
        self.settle_within(&frames, Depth::Input, 0)?;
        Ok(json.flatten())
    }

    /// Listens to the page, or to the frame of it that is loudest.
    pub fn audio(&mut self, time: Duration) -> Result<Sound> {
        if time > LONGEST_LISTENING {
            return Err(Error::usage("listening takes at most 60,000 ms"));
        }
        self.prepare(None, Depth::Input)?;
        let op = Op::Listen { ms: time.as_millis() };
        let pending: Vec<_> = self
            .own_realms()?
            .into_iter()
            .map(|realm| self.start_in(realm, &op, Duration::ZERO))
            .collect::<Result<_>>()?;
        let sounds: Vec<Option<Sound>> = pending.into_iter().map(|one| self.finish(one)).collect::<Result<_>>()?;
        let loudest = sounds.into_iter().flatten().max_by(|a, b| a.peak.total_cmp(&b.peak));
        loudest.ok_or_else(|| Error::page("the page was left while it was being listened to"))
    }

    /// Answers the next dialog this way instead of accepting it.
    pub fn on_next_dialog(&mut self, answer: DialogAnswer) {
        self.seen().record.next_answer = Some(answer);
    }

    /// The dialogs since the last reset.
    pub fn dialogs(&mut self) -> Result<Vec<Dialog>> {
        self.settle()?;
        Ok(self.seen().record.dialogs.clone())
    }

    /// The files saved since the last reset. It waits for those that are arriving.
    pub fn downloads(&mut self) -> Result<Vec<Download>> {
        self.settle()?;
        let have_arrived = |seen: &Seen| {
            seen.record.announced_downloads.iter().all(|since| since.elapsed() > Duration::from_secs(3))
                && seen.record.downloads.iter().all(|download| download.bytes.is_some())
        };
        self.wait_until(self.options.timeout, have_arrived)?;
        Ok(self.seen().record.downloads.iter().filter(|download| download.bytes.is_some()).cloned().collect())
    }

    /// What has happened since the last call. If the page has been used, it first settles and is looked at.
    pub fn news(&mut self) -> Result<News> {
        if self.progress.used {
            self.look_for_blank(BLANK_PATIENCE)?;
        }
        self.progress.used = false;
        Ok(std::mem::take(&mut self.seen().record.unread))
    }

    /// Takes back what the page reported of connections that were refused while the app was being restarted.
    pub fn forgive_refusals(&mut self) {
        let record = &mut self.seen().record;
        for incident in record.unread.refusals() {
            record.retract(&incident);
        }
    }

    /// Drops from later audits what [`news`](Self::news) has told already.
    pub fn forget_old_news(&mut self) {
        let record = &mut self.seen().record;
        record.all = record.unread.clone();
    }

    /// Records a blank page, unless something shows within `patience`.
    pub(super) fn look_for_blank(&mut self, patience: Duration) -> Result<()> {
        let is_sound = self.seen().tabs.last().is_some_and(|tab| tab.health == Health::Sound);
        if !self.progress.opened || !is_sound || self.pipe().is_closed() {
            return Ok(());
        }
        let patience = if self.seen().network.blanked { Duration::ZERO } else { patience };
        match self.settle().and_then(|()| self.call_within(&[], &Op::RequireContent, patience)) {
            Err(Error { kind: ErrorKind::NoMatch, .. }) => self.seen().record.add(Incident::Blank),
            // A crash or a hang is in the record already.
            Err(Error { kind: ErrorKind::Page, .. }) => {}
            other => other?,
        }
        Ok(())
    }
}
