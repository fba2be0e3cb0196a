//! `page` and `expect`: carries their calls to the browser session, past the watch.

mod call;

use std::cell::RefCell;
use std::io::Read;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::Serialize;
use serde_json::value::{RawValue, to_raw_value};

use self::call::{Call, Claim, Content, Deed, File, Op, Question};
use super::Host;
use super::watch::Miss;
use crate::browser::{self, Action, ErrorKind, Millis, Pixels, Rect, Session, Shot, Upload};
use crate::domain::job::Role;
use crate::script::{Caller, Fault, Global};

const LONGEST_WAIT: Duration = Duration::from_secs(120);
const POLL_INTERVAL: Duration = Duration::from_millis(30);
const MAX_FILE_BYTES: u64 = 20 << 20;
const MAX_PIXEL_READINGS: usize = 1000;

/// Why a call gave no reply.
enum Failure {
    Browser(browser::Error),
    Host(Fault),
}

impl From<browser::Error> for Failure {
    fn from(error: browser::Error) -> Self {
        Self::Browser(error)
    }
}

fn misuse(message: impl ToString) -> Failure {
    Failure::Browser(browser::Error { kind: ErrorKind::Usage, message: message.to_string() })
}

type Reply = Box<RawValue>;

fn reply(value: impl Serialize) -> Result<Reply, Failure> {
    to_raw_value(&value).map_err(misuse)
}

struct Page {
    host: Arc<Host>,
    /// What `pixels()` has read in this program.
    readings: RefCell<Vec<Pixels>>,
}

pub(super) fn global(host: &Arc<Host>) -> Global {
    let page = Page { host: Arc::clone(host), readings: RefCell::default() };
    Global::with_caller(include_str!("page.js"), move |call, caller| page.handle(call, caller))
        .import("locator.js", include_str!("locator.js"))
        .import("values.js", include_str!("values.js"))
        .import("expect.js", include_str!("expect.js"))
}

impl Page {
    fn handle(&self, Call { name, timeout, op }: Call, caller: &Caller) -> Result<Option<Reply>, Fault> {
        if !self.host.admit(op.effect(), &name)? {
            return Ok(None);
        }
        let is_assertion = matches!(op, Op::Do(Deed::Expect(_)) | Op::Conclude(_));
        let error = match self.answer(op, timeout, caller) {
            Ok(reply) => return Ok(Some(reply)),
            Err(Failure::Host(fault)) => return Err(fault),
            Err(Failure::Browser(error)) => error,
        };
        let message = format!("{name}: {error}");
        let miss = match error.kind {
            ErrorKind::Browser | ErrorKind::Cancelled => return Err(self.host.fault(error.into())),
            // An assertion that could not be made must not count as one that held, even if its error is caught.
            ErrorKind::Usage if is_assertion => Miss::Ambiguous,
            ErrorKind::Usage => return Err(Fault::Throw(message)),
            ErrorKind::NoMatch => Miss::Absent,
            ErrorKind::Ambiguous => Miss::Ambiguous,
            ErrorKind::NotActionable | ErrorKind::Mismatch | ErrorKind::Page => Miss::Wrong,
        };
        if is_assertion {
            self.host.watch().broke(miss, &message);
        } else {
            self.host.watch().missed(miss);
        }
        Err(Fault::Throw(message))
    }

    fn answer(&self, op: Op, timeout: Option<Millis>, caller: &Caller) -> Result<Reply, Failure> {
        match op {
            Op::Do(deed) => self.with_session(timeout, |session| self.drive(session, deed, caller).and_then(reply)),
            Op::Ask(question) => self.with_session(timeout, |session| self.look(session, question)),
            Op::Conclude(Some(message)) => Err(browser::Error { kind: ErrorKind::Mismatch, message }.into()),
            Op::Conclude(None) => {
                self.host.watch().held(String::new());
                reply(())
            }
            Op::Retry(Millis(spent)) => {
                // A poll of `http` or `db` must not start a browser.
                let usual = self.host.session.lock().as_ref().map(Session::timeout);
                let again = spent < patience(usual, timeout)?;
                if again {
                    std::thread::sleep(POLL_INTERVAL);
                }
                reply(again)
            }
        }
    }

    fn with_session(
        &self,
        timeout: Option<Millis>,
        work: impl FnOnce(&mut Session) -> Result<Reply, Failure>,
    ) -> Result<Reply, Failure> {
        let mut session = self.host.session().map_err(|trouble| Failure::Host(self.host.fault(trouble)))?;
        let usual = session.timeout();
        session.set_timeout(patience(Some(usual), timeout)?);
        let result = work(&mut session);
        session.set_timeout(usual);
        result
    }

    fn drive(&self, session: &mut Session, deed: Deed, caller: &Caller) -> Result<(), Failure> {
        if matches!(deed, Deed::Goto(_) | Deed::Reload) && session.is_open() {
            self.host.follow_app(session).map_err(|trouble| Failure::Host(self.host.fault(trouble)))?;
            // That fails if a service has died. So if one of ours was not listening, it was being restarted.
            if self.host.app().can_reset() {
                session.forgive_refusals();
            }
            // The source may have been mended since, and what is still wrong will be noticed again.
            if self.host.role() == Role::Generator {
                session.forget_old_news();
            }
        }
        match deed {
            Deed::Goto(address) => session.goto(&address)?,
            Deed::Reload => session.reload()?,
            Deed::Go(steps) => session.go(steps.into())?,
            Deed::Close => session.close()?,
            Deed::Act(locator, action) => session.act(&locator, &action)?,
            Deed::Upload(locator, files) => {
                let files = files.into_iter().map(|file| self.upload(file)).collect::<Result<_, _>>()?;
                session.act(&locator, &Action::Upload(files))?;
            }
            Deed::Keyboard(input) => session.keyboard(&input)?,
            Deed::Mouse(input) => session.mouse(&input)?,
            Deed::Clock(change) => session.clock(change)?,
            Deed::SetViewport(size) => session.set_viewport(size)?,
            Deed::OnNextDialog(answer) => session.on_next_dialog(answer),
            Deed::Sleep(Millis(time)) if time > LONGEST_WAIT => return Err(misuse("a wait is at most 120,000 ms")),
            Deed::Sleep(Millis(time)) => session.sleep(time)?,
            Deed::Settle => session.settle()?,
            Deed::WaitFor(Claim { locator, matcher, negated }) => drop(session.assert(&locator, &matcher, negated)?),
            Deed::Expect(Claim { locator, matcher, negated }) => {
                let matched = session.assert(&locator, &matcher, negated)?;
                self.host.watch().held(matched);
            }
            Deed::Screenshot { element, full_page } => {
                let whole = if full_page == Some(true) { Shot::FullPage } else { Shot::Window };
                let screenshot = session.screenshot(element.as_ref().map_or(whole, Shot::Element))?;
                if screenshot.cut > 0 {
                    caller.print(&format!(
                        "The screenshot leaves out the last {} px; scroll to see them.",
                        screenshot.cut
                    ));
                }
                self.host.attach(screenshot.jpeg).unwrap_or_else(|notice| caller.print(&notice));
            }
        }
        Ok(())
    }

    fn look(&self, session: &mut Session, question: Question) -> Result<Reply, Failure> {
        match question {
            Question::Url => reply(session.url()?),
            Question::Title => reply(session.title()?),
            Question::Viewport => reply(session.viewport()),
            Question::Read(locator, query) => reply(session.read(&locator, &query)?),
            Question::Snapshot(locator) => reply(session.snapshot(locator.as_ref())?),
            Question::Evaluate { on, source, arg } => reply(session.evaluate(&on, &source, arg.as_deref())?),
            Question::Audio(Millis(time)) => reply(session.audio(time)?),
            Question::Dialogs => reply(session.dialogs()?),
            Question::Audit => reply(session.audit(&|clues| self.host.locate(clues))?),
            Question::Source(locator) => reply(self.host.sources(&session.clues(&locator)?)),
            Question::Downloads => {
                reply(session.downloads()?.into_iter().map(|it| (it.name, it.bytes)).collect::<Vec<_>>())
            }
            Question::DownloadText(index) => {
                let bytes = downloaded(session, index)?;
                match encoding_rs::UTF_8.decode(&bytes) {
                    (text, _, false) => reply(text),
                    _ => Err(misuse("that download is not text; base64() gives its bytes")),
                }
            }
            Question::DownloadBase64(index) => reply(BASE64_STANDARD.encode(downloaded(session, index)?)),
            Question::Pixel(locator, at) => {
                let region = Rect { x: at.x, y: at.y, width: 1.0, height: 1.0 };
                reply(session.pixels(&locator, Some(region))?.corner()?.to_string())
            }
            Question::Pixels(locator, region) => {
                let mut readings = self.readings.borrow_mut();
                if readings.len() == MAX_PIXEL_READINGS {
                    return Err(misuse(format!("one program can read pixels {MAX_PIXEL_READINGS} times")));
                }
                let pixels = session.pixels(&locator, region)?;
                let handle = (readings.len(), pixels.hash());
                readings.push(pixels);
                reply(handle)
            }
            Question::FindColour(id, colour) => reply(self.readings.borrow()[id].find(colour.parse()?)?),
        }
    }

    fn upload(&self, file: File) -> Result<Upload, Failure> {
        let (name, mime, bytes) = match file {
            File::Made { name, mime, content: Content::Text(text) } => (name, mime, text.into_bytes()),
            File::Made { name, mime, content: Content::Bytes(bytes) } => (name, mime, bytes),
            File::Encoded { name, mime, base64 } => (name, mime, BASE64_STANDARD.decode(base64).map_err(misuse)?),
            File::Stored { path } => {
                let mut bytes = Vec::new();
                let opened = self.host.files().open_file(&path).map_err(misuse)?;
                opened.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes).map_err(misuse)?;
                (Path::new(&path).file_name().unwrap_or_default().to_string_lossy().into_owned(), None, bytes)
            }
        };
        if bytes.len() as u64 > MAX_FILE_BYTES {
            return Err(misuse(format!("{name} is over the limit of 20 MiB")));
        }
        Ok(Upload::new(&name, mime.as_deref(), &bytes))
    }
}

fn downloaded(session: &mut Session, index: usize) -> Result<Vec<u8>, Failure> {
    match session.downloads()?.into_iter().nth(index) {
        None => Err(misuse("the download is gone")),
        Some(download) if download.bytes > Some(MAX_FILE_BYTES) => {
            Err(misuse("the download is over the limit of 20 MiB"))
        }
        Some(download) => std::fs::read(download.path).map_err(misuse),
    }
}

/// How long a call keeps trying. Where the session's own time-out has been cut, as for a knockout, that is the most.
fn patience(usual: Option<Duration>, asked: Option<Millis>) -> Result<Duration, Failure> {
    let default = browser::Options::default().timeout;
    let usual = usual.unwrap_or(default);
    match asked {
        Some(Millis(asked)) if asked > LONGEST_WAIT => Err(misuse("a time-out is at most 120,000 ms")),
        Some(Millis(asked)) if usual == default => Ok(asked),
        Some(Millis(asked)) => Ok(asked.min(usual)),
        None => Ok(usual),
    }
}
