//! What hosted APIs are documented to refuse.

use serde_json::Value;

use super::request::{Contents, Protocol, Request, is_from_model};

pub fn check(request: &Request) -> Result<(), String> {
    let history = request.history();
    require(history.last().is_some_and(|last| !is_from_model(last)), "the history must end with the user's turn")?;
    require(request.body.to_string().matches("\"cache_control\":").count() <= 4, "there are over four cache marks")?;
    let mut open = Vec::new();
    let mut start = 0;
    for run in history.chunk_by(|one, next| is_from_model(one) == is_from_model(next)) {
        if is_from_model(&run[0]) {
            open = model_turn(request.protocol, run, &format!("{:016x}", request.digests[start]))?;
        } else {
            user_turn(request.protocol, run, std::mem::take(&mut open))?;
        }
        start += run.len();
    }
    Ok(())
}

fn require(holds: bool, rule: &str) -> Result<(), String> {
    if holds { Ok(()) } else { Err(rule.into()) }
}

/// The items of a turn, with the blocks and calls that some protocols nest in a message.
fn blocks(protocol: Protocol, turn: &[Value]) -> Vec<&Value> {
    let nested = if protocol == Protocol::Messages { "content" } else { "tool_calls" };
    turn.iter().flat_map(|item| item[nested].as_array().map_or(std::slice::from_ref(item), Vec::as_slice)).collect()
}

/// `seal` stands for all that came before the turn. Returns the ids of its calls.
fn model_turn<'a>(protocol: Protocol, turn: &'a [Value], seal: &str) -> Result<Vec<&'a str>, String> {
    let blocks = blocks(protocol, turn);
    let is_reasoning = |block: &Value| block["type"] == "thinking" || block["type"] == "reasoning";
    let is_call = |block: &&&Value| {
        matches!(block["type"].as_str(), Some("tool_use" | "function_call" | "custom_tool_call" | "function"))
    };
    let is_sealed = |block: &Value| block["signature"] == seal || block["encrypted_content"] == seal;
    let calls: Vec<&Value> = blocks.iter().filter(is_call).copied().collect();
    let has_prose = !Contents::of(turn).texts.concat().trim().is_empty();
    require(has_prose || !calls.is_empty(), "a turn of the model must not be empty")?;
    require(blocks.last().is_some_and(|last| !is_reasoning(last)), "reasoning needs the item that followed it")?;
    let reasoning: Vec<_> = blocks.iter().filter(|block| is_reasoning(block)).collect();
    require(reasoning.iter().all(|block| is_sealed(block)), "reasoning, or the history before it, has changed")?;
    let mut ids = Vec::new();
    for call in calls {
        let id = call["call_id"].as_str().or(call["id"].as_str()).unwrap_or_default();
        // Calls in a test's own events carry no seal.
        if let Some(sealed) = id.strip_prefix("sealed_") {
            require(sealed.starts_with(seal), "the history before a call has changed")?;
            require(protocol == Protocol::Chat || !reasoning.is_empty(), "a call needs its reasoning back")?;
        }
        let arguments = call["arguments"].as_str().or(call["function"]["arguments"].as_str()).unwrap_or("{}");
        require(serde_json::from_str::<Value>(arguments).is_ok(), "a call's arguments are not valid JSON")?;
        require(call["type"] != "tool_use" || call["input"].is_object(), "a call's input must be an object")?;
        ids.push(id);
    }
    Ok(ids)
}

fn user_turn(protocol: Protocol, turn: &[Value], mut calls: Vec<&str>) -> Result<(), String> {
    for block in blocks(protocol, turn) {
        let answered = ["tool_use_id", "call_id", "tool_call_id"].iter().find_map(|key| block[key].as_str());
        match answered.map(|id| calls.iter().position(|call| *call == id)) {
            Some(Some(place)) => drop(calls.remove(place)),
            Some(None) => return Err("a result has no call".into()),
            None => require(calls.is_empty(), "a call has no result")?,
        }
        let contents = Contents::of([block]);
        require(block["role"] != "tool" || contents.images.is_empty(), "a tool message can hold only text")?;
        let has_blank = contents.texts.iter().any(|text| text.trim().is_empty());
        require(protocol != Protocol::Messages || !has_blank, "text must not be blank")?;
    }
    require(calls.is_empty(), "a call has no result")
}
