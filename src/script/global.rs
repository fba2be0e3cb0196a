//! What a host gives to programs: a JavaScript shim, and the Rust handler behind it.

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::domain::surrogates;

/// Why a host call gave no reply.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Fault {
    /// Throws an `Error` with this message, which the program may catch.
    Throw(String),
    /// Ends the program. Nothing catches it, and no later call of the program reaches a handler.
    Halt,
}

/// The program, as a handler sees it.
pub struct Caller<'a> {
    pub(super) line: &'a dyn Fn() -> usize,
    pub(super) print: &'a dyn Fn(&str),
}

impl Caller<'_> {
    /// The innermost line of the program's own text that led to this call.
    pub fn line(&self) -> usize {
        (self.line)()
    }

    /// Adds a line to the program's output.
    pub fn print(&self, text: &str) {
        (self.print)(text);
    }
}

/// From a request to its reply, both as JSON.
pub(super) type Handler = Box<dyn Fn(&str, &Caller) -> Result<String, Fault>>;

/// A shim and its handler.
///
/// The shim is an ES module whose default export takes `(call, kit)` and returns the globals that it defines;
/// `kit.d.ts` has the types. `call(request)` reaches this handler and no other, and only the shim holds it.
pub struct Global {
    pub(super) shim: &'static str,
    pub(super) imports: Vec<(&'static str, &'static str)>,
    pub(super) handler: Handler,
}

impl Global {
    /// Joins a shim to its handler. A request that is no `Call` throws in the program.
    pub fn new<Call: DeserializeOwned, Reply: Serialize>(
        shim: &'static str,
        handler: impl Fn(Call) -> Result<Reply, Fault> + 'static,
    ) -> Self {
        Self::with_caller(shim, move |call, _| handler(call))
    }

    /// The same, for a handler that prints or needs the calling line.
    pub fn with_caller<Call: DeserializeOwned, Reply: Serialize>(
        shim: &'static str,
        handler: impl Fn(Call, &Caller) -> Result<Reply, Fault> + 'static,
    ) -> Self {
        let handler = move |request: &str, caller: &Caller| {
            let reply = handler(decode(request)?, caller)?;
            serde_json::to_string(&reply).map_err(|error| Fault::Throw(format!("the reply is not JSON: {error}")))
        };
        Self { shim, imports: Vec::new(), handler: Box::new(handler) }
    }

    /// Lets the shim, and modules added later, `import … from "./<name>"`. All shims share one set of names.
    /// A program can import the module too, so it must not export a `call`.
    #[must_use]
    pub fn import(mut self, name: &'static str, source: &'static str) -> Self {
        self.imports.push((name, source));
        self
    }
}

fn decode<Call: DeserializeOwned>(request: &str) -> Result<Call, Fault> {
    let request = surrogates::mend(request);
    serde_path_to_error::deserialize(&mut serde_json::Deserializer::from_str(&request)).map_err(|error| {
        // The position is one in JSON that the program never saw.
        let position = format!(" at line {} column {}", error.inner().line(), error.inner().column());
        Fault::Throw(format!("wrong argument: {}", error.to_string().trim_end_matches(&position)))
    })
}
