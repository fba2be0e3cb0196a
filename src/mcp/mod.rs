//! The one tool for outside agents, over the Model Context Protocol on standard input and output.

use std::sync::Arc;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation, ListToolsResult,
    PaginatedRequestParams, ProgressNotificationParam, ServerCapabilities, ServerConfig, Tool as Listing,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};
use serde::Deserialize;
use serde_json::json;
use tokio::sync::{Mutex, mpsc};
use tokio_util::sync::CancellationToken;

use crate::script::{Input, Progress};
use crate::tool::{self, Ran, Tool};

/// Gives the tool for the next program, or says why there is none.
pub type Supply = Box<dyn FnMut() -> Result<Tool, String> + Send>;

struct Server {
    description: String,
    /// Programs share one browser and one app, so they take turns, in the order in which they came.
    supply: Arc<Mutex<Supply>>,
}

#[derive(Deserialize)]
struct Arguments {
    program: String,
}

/// Serves until the client leaves or `cancel` is triggered, and then until the program at work has stopped.
pub async fn serve(description: String, supply: Supply, cancel: CancellationToken) -> Result<(), String> {
    let supply = Arc::new(Mutex::new(supply));
    let server = Server { description, supply: Arc::clone(&supply) };
    let session = cancel.child_token();
    let service =
        server.serve_with_ct(rmcp::transport::stdio(), session.clone()).await.map_err(|error| error.to_string())?;
    service.waiting().await.map_err(|error| error.to_string())?;
    session.cancel();
    let mut supply = supply.lock_owned().await;
    // The app and the browser are stopped by blocking calls.
    let ended: Supply = Box::new(|| Err("the session is over".into()));
    tokio::task::spawn_blocking(move || *supply = ended).await.map_err(|error| error.to_string())
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        let name = Implementation::new(env!("CARGO_PKG_NAME"), env!("CARGO_PKG_VERSION"));
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build()).with_server_info(name)
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        let schema =
            json!({ "type": "object", "properties": { "program": { "type": "string" } }, "required": ["program"] });
        let schema = schema.as_object().cloned().unwrap_or_default();
        Ok(ListToolsResult::with_all_items(vec![Listing::new(tool::NAME, self.description.clone(), schema)]))
    }

    async fn call_tool(
        &self,
        call: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        if call.name != tool::NAME {
            return Err(ErrorData::invalid_params(format!("the only tool is `{}`", tool::NAME), None));
        }
        let Ok(Arguments { program }) = serde_json::from_value(call.arguments.unwrap_or_default().into()) else {
            return Ok(
                CallToolResult::error(vec![ContentBlock::text("give the JavaScript as the string `program`")]).into()
            );
        };
        let (mut supply, cancel) = (Arc::clone(&self.supply).lock_owned().await, context.ct.clone());
        let (sender, mut steps) = mpsc::unbounded_channel();
        let running = tokio::task::spawn_blocking(move || {
            let mut running = supply()?.start(cancel, move |progress| {
                if let Progress::Step(title) = progress {
                    sender.send(title).ok();
                }
                Ok(())
            });
            running.feed(&program);
            Ok(running.finish(Input::Whole))
        });
        let mut count = 0.0;
        while let Some(title) = steps.recv().await {
            count += 1.0;
            if let Some(token) = context.meta.get_progress_token() {
                context
                    .peer
                    .notify_progress(ProgressNotificationParam::new(token, count).with_message(title))
                    .await
                    .ok();
            }
        }
        let ran = running.await.map_err(|error| ErrorData::internal_error(error.to_string(), None))?;
        Ok(ran
            .map_or_else(|cause: String| CallToolResult::error(vec![ContentBlock::text(cause)]), |ran| result(&ran))
            .into())
    }
}

fn result(ran: &Ran) -> CallToolResult {
    let picture = |bytes: &Vec<u8>| {
        let kind = image::guess_format(bytes).map_or("image/jpeg", |format| format.to_mime_type());
        ContentBlock::image(BASE64_STANDARD.encode(bytes), kind)
    };
    let content = std::iter::once(ContentBlock::text(&ran.text)).chain(ran.pictures.iter().map(picture)).collect();
    if ran.succeeded() { CallToolResult::success(content) } else { CallToolResult::error(content) }
}
