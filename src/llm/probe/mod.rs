//! Three small requests that show what works with the user's own model.

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use image::{Rgb, RgbImage};
use tokio_util::sync::CancellationToken;

use super::{Completion, Delta, Effort, Error, ErrorKind, Model, Protocol, Request, Stop, Stream, Tool};
use crate::domain::message::{Message, Part, Picture};
use crate::domain::money::{Usage, Usd};

const MAX_OUTPUT: u64 = 2000;
/// At about two tokens each, these pass the 4,096 below which some models cache nothing.
const FILLER_NUMBERS: u32 = 2200;
const COLOURS: [(&str, [u8; 3]); 6] = [
    ("red", [255, 0, 0]),
    ("green", [0, 170, 0]),
    ("blue", [0, 0, 255]),
    ("yellow", [255, 255, 0]),
    ("black", [0, 0, 0]),
    ("white", [255, 255, 255]),
];

/// Something that a run relies on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ability {
    /// A program arrives in pieces, so that it can run while it is written.
    Streaming,
    /// A conversation goes on after a reply was cut.
    CutAndContinue,
    /// The model sees a picture.
    Vision,
    /// A repeated prompt is read from the cache.
    Caching,
}

/// What came of trying an [`Ability`].
#[derive(Clone, Debug, PartialEq)]
pub enum Proof {
    /// It was seen to work.
    Shown,
    /// It was not seen to work, or not tried, for this reason.
    NotShown(String),
    /// The request failed.
    Failed(Error),
}

/// The results of [`probe`].
#[derive(Clone, Debug, PartialEq)]
pub struct Probe {
    /// In order. After a failed request or a cancellation, the rest are left out.
    pub findings: Vec<(Ability, Proof)>,
    /// The tokens of all requests.
    pub usage: Usage,
    /// `None` where the price is unknown.
    pub cost: Option<Usd>,
}

/// Tries each [`Ability`] on a model, for about 5,000 tokens of input three times and a few hundred of output.
pub fn probe(model: &Model, cancel: &CancellationToken) -> Probe {
    let mut model = model.clone();
    if model.dialect.reasoning && model.dialect.provider.protocol != Protocol::Chat {
        model.dialect.effort = Some(Effort::Low);
    }
    let filler: String = (0..FILLER_NUMBERS).map(|number| format!("{} ", number % 10)).collect();
    let mut trial = Trial {
        probe: Probe { findings: Vec::new(), usage: Usage::default(), cost: model.facts().price.map(|_| Usd(0.0)) },
        system: [include_str!("system.md"), &filler].concat(),
        messages: vec![Message::user(include_str!("write.md"))],
        cache_key: format!("probe-{:016x}", fastrand::u64(..)),
        pieces: Arc::default(),
        has_read_cache: false,
        model,
        cancel,
    };
    trial.run();
    trial.probe
}

struct Trial<'a> {
    model: Model,
    cancel: &'a CancellationToken,
    system: String,
    messages: Vec<Message>,
    cache_key: String,
    /// How many pieces programs have arrived in.
    pieces: Arc<AtomicUsize>,
    has_read_cache: bool,
    probe: Probe,
}

impl Trial<'_> {
    fn run(&mut self) -> Option<()> {
        let mut stream = self.ask(Path::new(""));
        stream.next();
        let first = self.settle(Ability::Streaming, stream.cut())?;
        let has_call = first.reply.calls().next().is_some();
        let lack = if has_call { "the program arrived in one piece" } else { "the model did not call the tool" };
        self.find(
            Ability::Streaming,
            self.pieces.load(Ordering::Relaxed) > 1 || first.stop == Stop::Cut && has_call,
            lack,
        );

        self.answer(&first, vec![Part::Text(include_str!("continue.md").into())]);
        let second = self.settle(Ability::CutAndContinue, self.ask(Path::new("")).finish())?;
        let lack = if self.model.cut {
            "the reply ended before it could be cut"
        } else {
            "this provider's replies are never cut"
        };
        self.find(Ability::CutAndContinue, first.stop == Stop::Cut, lack);

        if self.model.facts().vision {
            self.look(&second)?;
        } else {
            self.find(
                Ability::Vision,
                false,
                "the model is not known to see; if it does, set `vision: true` in models.yaml",
            );
        }
        self.find(Ability::Caching, self.has_read_cache, "no input was reported as read from a cache");
        Some(())
    }

    fn look(&mut self, last: &Completion) -> Option<()> {
        let mut colours = COLOURS;
        fastrand::shuffle(&mut colours);
        let picture = RgbImage::from_fn(256, 128, |x, _| Rgb(colours[usize::from(x >= 128)].1));
        let folder = tempfile::tempdir().map_err(image::ImageError::from);
        let folder = match folder.and_then(|folder| picture.save(folder.path().join("halves.png")).map(|()| folder)) {
            Ok(folder) => folder,
            Err(cause) => {
                let error = Error::new(ErrorKind::Permanent, format!("cannot write a temporary picture: {cause}"));
                self.probe.findings.push((Ability::Vision, Proof::Failed(error)));
                return None;
            }
        };
        self.answer(
            last,
            vec![Part::Text(include_str!("look.md").into()), Part::Picture(Picture("halves.png".into()))],
        );
        let reply = self.settle(Ability::Vision, self.ask(folder.path()).finish())?.reply;
        let said = reply.calls().fold(reply.text(), |text, call| text + " " + &call.program).to_lowercase();
        let is_colour = |word: &&str| COLOURS.iter().any(|(name, _)| name == word);
        let mut named: Vec<_> = said.split(|character: char| !character.is_alphabetic()).filter(is_colour).collect();
        named.dedup();
        let (left, right) = (colours[0].0, colours[1].0);
        let lack = format!("a {left} and {right} picture was described as {:?}", &said[..said.floor_char_boundary(80)]);
        self.find(Ability::Vision, named == [left, right], &lack);
        Some(())
    }

    fn ask(&self, pictures: &Path) -> Stream {
        let request = Request {
            system: &self.system,
            tool: Tool { name: "run", description: "Runs a JavaScript program." },
            messages: &self.messages,
            pictures,
            max_output: MAX_OUTPUT,
            cache_key: &self.cache_key,
        };
        let pieces = self.pieces.clone();
        let count = move |delta: &Delta| {
            pieces.fetch_add(usize::from(matches!(delta, Delta::Program(_))), Ordering::Relaxed);
        };
        self.model.stream(&request, count, self.cancel)
    }

    /// Books a turn, and gives it back unless it ends the trial.
    fn settle(&mut self, ability: Ability, completion: Completion) -> Option<Completion> {
        let usage = completion.usage;
        self.probe.usage += usage;
        self.has_read_cache |= usage.cache_read > 0 && !usage.estimated;
        if let (Some(cost), Some(price)) = (&mut self.probe.cost, self.model.facts().price) {
            *cost += price.cost(&usage);
        }
        match completion.stop {
            Stop::Broken(error) => self.probe.findings.push((ability, Proof::Failed(error))),
            Stop::Cancelled => {}
            _ => return Some(completion),
        }
        None
    }

    fn answer(&mut self, completion: &Completion, parts: Vec<Part>) {
        self.messages.push(Message::Model(completion.reply.clone()));
        let results =
            completion.reply.calls().map(|call| Message::Result { call: call.id.clone(), parts: parts.clone() });
        let results: Vec<_> = results.collect();
        self.messages.extend(if results.is_empty() { vec![Message::User(parts)] } else { results });
    }

    fn find(&mut self, ability: Ability, is_shown: bool, lack: &str) {
        self.probe.findings.push((ability, if is_shown { Proof::Shown } else { Proof::NotShown(lack.into()) }));
    }
}
