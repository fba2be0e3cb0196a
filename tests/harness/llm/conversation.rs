//! A conversation with the scripted model `m`, kept as an agent keeps it.

use std::sync::{Arc, LazyLock, Mutex};

use harness::domain::message::{Message, Part};
use harness::llm::{BaseUrl, Catalog, Completion, Delta, Model, Options, Request, SetupError, Stream, Tool};
use tempfile::TempDir;
use tokio::runtime::{Builder, Runtime};
use tokio_util::sync::CancellationToken;

use crate::scripted::{Reply, Scripted};

pub const KEY: &str = "sk-the-users-real-key";
/// One for each protocol.
pub const PROTOCOLS: [&str; 3] = ["anthropic/m", "openai/m", "compatible/m"];
/// The protocols, and Responses with a free-form tool.
pub const DIALECTS: [&str; 4] = ["anthropic/m", "openai/m", "compatible/m", "openai/gpt-6.2-sol"];

pub static RUNTIME: LazyLock<Runtime> =
    LazyLock::new(|| Builder::new_multi_thread().worker_threads(2).enable_all().build().unwrap());

pub fn model(spec: &str, options: &Options, env: &[(&str, &str)], catalog: &Catalog) -> Result<Model, SetupError> {
    let env = |name: &str| env.iter().find(|(known, _)| *known == name).map(|(_, value)| (*value).into());
    Model::new(spec, options, &env, catalog, RUNTIME.handle().clone())
}

pub struct Conversation {
    pub server: Scripted,
    pub model: Model,
    pub messages: Vec<Message>,
    pub pictures: TempDir,
    pub cancel: CancellationToken,
    /// The deltas of the latest turn, as lines of JSON.
    pub spool: Arc<Mutex<Vec<String>>>,
    pub name: String,
}

impl Conversation {
    pub fn new(spec: &str) -> Self {
        Self::with(spec, Options::default())
    }

    pub fn with(spec: &str, options: Options) -> Self {
        println!("with {spec}");
        let server = Scripted::start();
        let options = Options { base_url: Some(BaseUrl::new(&server.url(), &[spec]).unwrap()), ..options };
        let env = ["ANTHROPIC_API_KEY", "OPENAI_API_KEY", "HARNESS_API_KEY"].map(|name| (name, KEY));
        Self {
            server,
            model: model(spec, &options, &env, &Catalog::load(None).unwrap()).unwrap(),
            messages: vec![Message::user("Build it.")],
            pictures: TempDir::new().unwrap(),
            cancel: CancellationToken::new(),
            spool: Arc::default(),
            name: spec.rsplit('/').next().unwrap().into(),
        }
    }

    /// Sends the history, which the server answers with `reply`.
    pub fn ask(&self, reply: Reply) -> Stream {
        self.server.queue(&self.name, reply);
        let request = Request {
            system: "You build apps.",
            tool: Tool { name: "run", description: "Runs JavaScript." },
            messages: &self.messages,
            pictures: self.pictures.path(),
            max_output: 4000,
            cache_key: "conversation-1",
        };
        let spool = self.spool.clone();
        spool.lock().unwrap().clear();
        let tap = move |delta: &Delta| spool.lock().unwrap().push(serde_json::to_string(delta).unwrap());
        self.model.stream(&request, tap, &self.cancel)
    }

    /// Appends a reply, and `parts` as the result of each of its calls or else as a user message.
    pub fn append(&mut self, completion: &Completion, parts: Vec<Part>) {
        // Through JSON, as a history that is read back from the journal.
        let stored = serde_json::to_string(&Message::Model(completion.reply.clone())).unwrap();
        self.messages.push(serde_json::from_str(&stored).unwrap());
        let results =
            completion.reply.calls().map(|call| Message::Result { call: call.id.clone(), parts: parts.clone() });
        let results: Vec<_> = results.collect();
        self.messages.extend(if results.is_empty() { vec![Message::User(parts)] } else { results });
    }

    /// A whole turn. Returns the program text that was streamed, too.
    pub fn turn(&mut self, reply: Reply) -> (String, Completion) {
        let mut stream = self.ask(reply);
        let program = stream.by_ref().collect();
        let completion = stream.finish();
        self.append(&completion, vec![Part::Text("Go on.".into())]);
        (program, completion)
    }

    /// Fails unless the API takes the history as it stands, for two more turns.
    #[track_caller]
    pub fn assert_leads_on(&mut self) {
        for _ in 0..2 {
            let (program, completion) = self.turn(Reply::program("next()"));
            assert_eq!(program, "next()", "{:?}", completion.stop);
        }
        self.server.assert_done();
    }

    pub fn last_request(&self) -> crate::scripted::Request {
        self.server.requests(&self.name).pop().unwrap()
    }
}

/// Takes text from a stream until it has given `expected`.
#[track_caller]
pub fn read(stream: &mut Stream, expected: &str) {
    let mut text = String::new();
    while text.len() < expected.len() {
        text += &stream.next().expect("the stream ended early");
    }
    assert_eq!(text, expected);
}
