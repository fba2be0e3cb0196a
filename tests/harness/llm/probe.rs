//! The live check reports only what it saw.

use harness::llm::{Ability, ErrorKind, Proof, probe};

use super::conversation::{Conversation, PROTOCOLS};
use crate::scripted::{Reply, Request};

fn name_the_colours(request: &Request) -> Reply {
    let picture = image::load_from_memory(&request.images()[0]).unwrap().into_rgb8();
    let name = |x| match picture.get_pixel(x, 0).0.map(|channel| channel > 0) {
        [true, false, false] => "Red",
        [false, true, false] => "green",
        [false, false, true] => "blue",
        [true, true, false] => "yellow",
        [true, true, true] => "white",
        _ => "black",
    };
    Reply::prose(format!("{}, {}.", name(0), name(picture.width() - 1)))
}

#[test]
fn a_capable_model_shows_all_four_abilities() {
    for spec in PROTOCOLS {
        let chat = Conversation::new(spec);
        chat.server.queue("m", Reply::held(&["note(1);\n", "note(2);\n"]).0).queue("m", Reply::prose("continued"));
        chat.server.queue("m", Reply::with(name_the_colours));
        let probe = probe(&chat.model, &chat.cancel);
        let abilities = [Ability::Streaming, Ability::CutAndContinue, Ability::Vision, Ability::Caching];
        assert_eq!(probe.findings, abilities.map(|ability| (ability, Proof::Shown)));
        assert_eq!(probe.cost, None);
        chat.server.assert_done();
    }
}

#[test]
fn a_model_that_buffers_guesses_and_never_caches_shows_none() {
    let chat = Conversation::new("anthropic/claude-sonnet-5-6");
    let guess = Reply::prose("red green blue yellow black white");
    chat.server.queue("claude-sonnet-5-6", Reply::program("a()").usage(1000, 0));
    chat.server.always("claude-sonnet-5-6", guess.usage(1000, 0));
    let probe = probe(&chat.model, &chat.cancel);
    assert_eq!(probe.findings.iter().filter(|(_, proof)| matches!(proof, Proof::NotShown(_))).count(), 4, "{probe:?}");
    assert_eq!(probe.cost.unwrap().to_string(), "$0.0060");
}

#[test]
fn a_bad_key_ends_the_probe_at_its_first_request() {
    let chat = Conversation::new("openai/m");
    chat.server.always("m", Reply::status(401));
    let findings = probe(&chat.model, &chat.cancel).findings;
    assert!(matches!(&findings[..], [(_, Proof::Failed(error))] if error.kind == ErrorKind::BadKey), "{findings:?}");
}
