//! One model at one endpoint, and how a request to it begins.

use std::sync::Arc;
use std::time::Duration;

use tokio::runtime::Handle;
use tokio_util::sync::CancellationToken;

use super::endpoint::Endpoint;
use super::estimate::Estimator;
use super::provider::Provider;
use super::stream::{Reader, Stream};
use super::wire::{self, Dialect, Events, Outgoing};
use super::{BaseUrl, Catalog, Delta, Effort, Env, Error, ErrorKind, Facts, Request, SetupError, Stop};

/// The output that is asked for however full the window seems, since the size of a prompt is only estimated.
const LEAST_ROOM: u64 = 4096;

/// The user's choices for a model.
#[derive(Clone, Debug)]
pub struct Options {
    /// Overrides the endpoint, if it is bound to this model's provider.
    pub base_url: Option<BaseUrl>,
    /// Without it, the provider's default applies.
    pub effort: Option<Effort>,
    /// How long the model may send nothing, before its headers too.
    pub idle_timeout: Duration,
}

impl Default for Options {
    fn default() -> Self {
        Self { base_url: None, effort: None, idle_timeout: Duration::from_secs(300) }
    }
}

/// A model that is ready to be asked. Clones share their connections.
#[derive(Clone, Debug)]
pub struct Model {
    spec: String,
    facts: Facts,
    pub(super) cut: bool,
    pub(super) dialect: Dialect,
    pub(super) endpoint: Arc<Endpoint>,
    pub(super) runtime: Handle,
    estimator: Arc<Estimator>,
}

impl Model {
    /// Sets up `provider/name`. Nothing is sent.
    pub fn new(
        spec: &str,
        options: &Options,
        env: Env,
        catalog: &Catalog,
        runtime: Handle,
    ) -> Result<Self, SetupError> {
        let (provider, name) = Provider::of(spec)?;
        let endpoint = Endpoint::new(provider, options.base_url.as_ref(), options.idle_timeout, env)?;
        let facts = catalog.facts(spec)?;
        let entry = catalog.entry(spec).unwrap_or_default();
        if options.effort.is_some() && entry.reasoning == Some(false) {
            return Err(SetupError::Effort(spec.into()));
        }
        // Servers that only imitate a vendor's protocol often lack its newer parts, and some drop them silently.
        let is_vendors = endpoint.official || entry.built_in;
        let dialect = Dialect {
            provider,
            model: name.into(),
            effort: options.effort.map(|effort| effort.min(provider.top_effort)),
            reasoning: entry.reasoning.unwrap_or(is_vendors || options.effort.is_some()),
            free_form: entry.free_form.unwrap_or(is_vendors),
        };
        let cut = entry.cut.unwrap_or(provider.cut);
        Ok(Self {
            spec: spec.into(),
            facts,
            cut,
            dialect,
            endpoint: Arc::new(endpoint),
            runtime,
            estimator: Arc::default(),
        })
    }

    /// The `provider/name`.
    pub fn spec(&self) -> &str {
        &self.spec
    }

    /// Its limits and price.
    pub fn facts(&self) -> &Facts {
        &self.facts
    }

    /// Sends a request, and blocks until the reply begins. A failure comes as the stream's [`Stop::Broken`].
    ///
    /// `tap` sees each delta before the stream gives out its text. It runs on the reader's task, so it must be quick.
    /// Do not call this from async code.
    pub fn stream(
        &self,
        request: &Request,
        tap: impl FnMut(&Delta) + Send + 'static,
        cancel: &CancellationToken,
    ) -> Stream {
        let guessed = request.estimated_tokens();
        // Some servers refuse a request whose prompt and limit together pass their window.
        let room = self.facts.context.saturating_sub(guessed).max(LEAST_ROOM);
        let max_output = request.max_output.clamp(1, self.facts.max_output.min(room));
        let (mut reader, stream) = Reader::new(Box::new(tap), self.endpoint.clone(), cancel.clone());
        match self.runtime.block_on(cancel.run_until_cancelled(self.open(request, max_output))) {
            None => reader.stop(Stop::Cancelled),
            Some(Err(error)) => reader.stop(Stop::Broken(error)),
            Some(Ok((events, retold))) => {
                let conversation = request.cache_key.to_owned();
                reader.emit(&Delta::Accepted(self.estimator.input(&conversation, guessed)));
                if retold {
                    reader.emit(&Delta::Retold);
                }
                let decoder = wire::Decoder::new(self.dialect.provider.protocol, request.tool.name, max_output);
                let (estimator, may_cut) = (self.estimator.clone(), self.cut);
                let record = move |usage| estimator.record(conversation, guessed, usage);
                self.runtime.spawn(reader.read(events, decoder, may_cut, record));
            }
        }
        stream
    }

    /// No vendor promises to accept a call that was cut short. Where one does not, that turn is retold as prose.
    async fn open(&self, request: &Request<'_>, max_output: u64) -> Result<(Events, bool), Error> {
        let send = async |retell_last| {
            let turns = request.turns(self.facts.vision, retell_last);
            wire::open(&self.endpoint, &Outgoing { dialect: &self.dialect, request, turns: &turns, max_output }).await
        };
        match send(false).await {
            Err(error) if error.kind == ErrorKind::Invalid && request.follows_a_cut() => Ok((send(true).await?, true)),
            first => Ok((first?, false)),
        }
    }
}
