//! However a turn ends, its program is read rightly and the API takes the history that it leaves.

use harness::domain::message::{Block, Message, Part, Picture};
use harness::domain::money::Usage;
use harness::llm::{Completion, Delta, Draft, ErrorKind, Stop};
use image::RgbImage;

use super::conversation::{Conversation, DIALECTS, PROTOCOLS, read};
use crate::scripted::{Protocol, Reply};

const PROGRAM: &str = "const a = \"é\\n😀\";\n\tconsole.log(`${a}\u{1}`);\n";

fn text(text: &str) -> Vec<Part> {
    vec![Part::Text(text.into())]
}

#[test]
fn a_program_arrives_unchanged_with_its_true_usage() {
    let protocols = [Protocol::Messages, Protocol::Responses, Protocol::Chat, Protocol::Responses];
    for (spec, protocol) in DIALECTS.into_iter().zip(protocols) {
        let mut chat = Conversation::new(spec);
        let (program, completion) = chat.turn(Reply::prose("Here.").and_program(PROGRAM).usage(700, 30));
        assert_eq!((program.as_str(), completion.stop, completion.whole), (PROGRAM, Stop::Done, true));
        assert_eq!(completion.usage, Usage { input: 700, output: 30, ..Usage::default() });
        assert_eq!(completion.reply.text(), "Here.");
        chat.assert_leads_on();
        let request = chat.last_request();
        assert_eq!((request.protocol, request.turns(), request.max_output()), (protocol, 2, Some(4000)));
        assert_eq!(request.news(), "Go on.");
        for sent in ["Runs JavaScript.", "You build apps.", "Build it.", "Here.", PROGRAM] {
            assert!(request.text().contains(sent), "{sent}");
        }
    }
}

#[test]
fn program_text_is_given_out_before_the_rest_is_written() {
    for spec in DIALECTS {
        let chat = Conversation::new(spec);
        let (reply, gate) = Reply::held(&["one();\n", "two();\n"]);
        let mut stream = chat.ask(reply);
        read(&mut stream, "one();\n");
        gate.release();
        read(&mut stream, "two();\n");
        assert!(stream.finish().whole);
        assert!(!chat.last_request().hung_up());
    }
}

#[test]
fn a_cut_closes_the_socket_and_the_conversation_goes_on() {
    for spec in DIALECTS {
        let mut chat = Conversation::new(spec);
        let mut stream = chat.ask(Reply::held(&["one();\nlog(\"a", "b\")"]).0);
        read(&mut stream, "one();\nlog(\"a");
        let completion = stream.cut();
        assert_eq!((&completion.stop, completion.whole), (&Stop::Cut, false));
        assert!(completion.usage.estimated && completion.usage.output > 1 && completion.usage.prompt() > 0);
        assert!(chat.last_request().hung_up());
        chat.append(&completion, text("line 1 threw"));
        chat.assert_leads_on();
        assert!(chat.last_request().text().contains("one();\nlog(\"a"));
    }
}

#[test]
fn a_provider_that_bills_a_cut_reply_in_full_is_read_to_the_end() {
    let chat = Conversation::new("openrouter/m");
    let (reply, gate) = Reply::held(&["one();", "two();"]);
    let mut stream = chat.ask(reply);
    read(&mut stream, "one();");
    let cutting = std::thread::spawn(|| stream.cut());
    // Two cuts that begin later, and end, show that the time for closing the socket has passed.
    for _ in 0..2 {
        assert_eq!(Conversation::new("compatible/m").ask(Reply::held(&["a", "b"]).0).cut().stop, Stop::Cut);
    }
    gate.release();
    let completion = cutting.join().unwrap();
    assert_eq!((completion.stop, completion.usage.estimated), (Stop::Done, false));
}

#[test]
fn a_cut_call_that_the_api_refuses_is_retold_as_prose_from_then_on() {
    for spec in PROTOCOLS {
        let mut chat = Conversation::new(spec);
        chat.turn(Reply::program("first()"));
        chat.turn(Reply::program("one(); two();").limit_after(9));
        chat.server.queue("m", Reply::error(400, "this call was not written by the model"));
        let (program, completion) = chat.turn(Reply::program("two();"));
        assert_eq!((program.as_str(), &completion.reply.blocks[0]), ("two();", &Block::Retold));
        let request = chat.last_request();
        assert_eq!(request.turns(), 1);
        assert!(request.news().contains("one(); tw") && request.news().ends_with("Go on."));
        chat.assert_leads_on();
    }
}

#[test]
fn a_turn_that_never_reached_the_api_does_not_hide_a_refused_cut_call() {
    let mut chat = Conversation::new("anthropic/m");
    chat.turn(Reply::program("one(); two();").limit_after(9));
    chat.append(&Draft::default().finish(), text("The run was killed."));
    chat.server.queue("m", Reply::status(400));
    assert_eq!(chat.turn(Reply::program("two();")).1.reply.blocks[0], Block::Retold);
    chat.assert_leads_on();
}

#[test]
fn a_token_limit_in_mid_call_leaves_a_program_that_is_not_whole() {
    for spec in DIALECTS {
        let mut chat = Conversation::new(spec);
        let (program, completion) = chat.turn(Reply::program("remove('a'); remove('ab')").limit_after(22));
        assert_eq!(program, "remove('a'); remove('a");
        assert_eq!((completion.stop, completion.whole, completion.usage.estimated), (Stop::TokenLimit, false, false));
        chat.assert_leads_on();
    }
}

#[test]
fn invalid_arguments_are_explained_and_never_whole() {
    for spec in PROTOCOLS {
        let mut chat = Conversation::new(spec);
        for arguments in [r#"{"program": "say("hi")"}"#, r#"{"code": "a()"}"#, r#"{"program": "a()"#, ""] {
            let (_, completion) = chat.turn(Reply::raw(arguments));
            assert!(matches!(completion.stop, Stop::Malformed(_)) && !completion.whole, "{arguments}: {completion:?}");
        }
        chat.assert_leads_on();
    }
}

#[test]
fn of_two_calls_only_the_first_is_streamed_and_both_are_kept() {
    for spec in DIALECTS {
        let mut chat = Conversation::new(spec);
        let (program, completion) = chat.turn(Reply::program("one()").and_program("two()").limit_after(3));
        let programs: Vec<_> = completion.reply.calls().map(|call| call.program.as_str()).collect();
        assert_eq!((program.as_str(), programs, completion.whole), ("one()", vec!["one()", "two"], true));
        chat.assert_leads_on();
    }
}

#[test]
fn prose_an_empty_reply_and_a_refusal_each_lead_on() {
    for spec in DIALECTS {
        let mut chat = Conversation::new(spec);
        let refusal = Stop::Refusal(String::new());
        for (reply, stop) in [
            (Reply::prose("I am done."), Stop::Done),
            (Reply::prose(" \n"), Stop::Done),
            (Reply::empty(), Stop::Done),
            (Reply::empty().limit_after(0), Stop::TokenLimit),
            (Reply::empty().refuse_after(0), refusal.clone()),
            (Reply::program("attack()").refuse_after(4), refusal),
        ] {
            let (_, completion) = chat.turn(reply);
            assert_eq!((completion.stop, completion.whole), (stop, false));
        }
        chat.assert_leads_on();
    }
}

#[test]
fn a_blank_result_is_accepted() {
    for spec in PROTOCOLS {
        let mut chat = Conversation::new(spec);
        let completion = chat.ask(Reply::program("a()")).finish();
        chat.append(&completion, text(" "));
        chat.assert_leads_on();
    }
}

#[test]
fn a_reply_rebuilt_from_any_part_of_its_spool_leads_on() {
    let rebuild = |lines: &[String]| -> Completion {
        let mut draft = Draft::default();
        for line in lines {
            draft.push(&serde_json::from_str::<Delta>(line).unwrap());
        }
        draft.finish()
    };
    for spec in DIALECTS {
        let mut chat = Conversation::new(spec);
        let live = chat.ask(Reply::prose("Here.").and_program(PROGRAM)).finish();
        let spool = chat.spool.lock().unwrap().clone();
        assert_eq!(rebuild(&spool), live);
        for length in 0..spool.len() {
            chat.messages.truncate(1);
            chat.append(&rebuild(&spool[..length]), text("The run was killed."));
            chat.assert_leads_on();
        }
    }
}

fn show_picture(chat: &mut Conversation) -> Vec<Vec<u8>> {
    RgbImage::new(30, 40).save(chat.pictures.path().join("shot.png")).unwrap();
    let completion = chat.ask(Reply::program("shoot()").and_program("shoot()")).finish();
    chat.append(&completion, vec![Part::Picture(Picture("shot.png".into()))]);
    chat.assert_leads_on();
    chat.last_request().images()
}

#[test]
fn pictures_in_results_reach_the_model() {
    for spec in DIALECTS {
        let mut chat = Conversation::new(spec);
        let images = show_picture(&mut chat);
        assert_eq!(images, vec![std::fs::read(chat.pictures.path().join("shot.png")).unwrap(); 2]);
    }
}

#[test]
fn a_model_with_no_vision_is_told_what_it_missed() {
    let mut chat = Conversation::new("deepseek/deepseek-v4-pro");
    assert!(!chat.model.facts().vision);
    assert!(show_picture(&mut chat).is_empty());
    assert!(chat.last_request().text().contains("you cannot see pictures"));
}

#[test]
fn a_missing_picture_is_named_and_not_retried() {
    for spec in PROTOCOLS {
        let mut chat = Conversation::new(spec);
        chat.messages.push(Message::User(vec![Part::Picture(Picture("gone.png".into()))]));
        let Stop::Broken(error) = chat.ask(Reply::empty()).finish().stop else { panic!("it was sent") };
        assert!(error.kind == ErrorKind::Permanent && error.to_string().contains("gone.png"), "{error}");
    }
}

#[test]
fn nine_tenths_of_a_long_conversation_is_read_from_the_cache() {
    for spec in PROTOCOLS {
        let mut chat = Conversation::new(spec);
        let mut usage = Usage::default();
        for turn in 0..50 {
            let reply = Reply::program(format!("step({turn});\n").repeat(10));
            let completion = chat.ask(if turn % 7 == 3 { reply.limit_after(50) } else { reply }).finish();
            chat.append(&completion, text(&"output ".repeat(30)));
            usage += completion.usage;
        }
        chat.server.assert_done();
        println!("{} of {} input tokens were cached", usage.cache_read, usage.prompt());
        assert!(!usage.estimated && usage.cache_read * 10 >= usage.prompt() * 9);
    }
}

#[test]
fn the_estimate_for_a_cut_reply_starts_from_the_last_true_count() {
    let mut chat = Conversation::new("openai/m");
    chat.turn(Reply::program("a()"));
    let last = chat.turn(Reply::program("b()")).1.usage;
    let cut = chat.turn(Reply::program("c()").drop_after(2)).1.usage;
    assert!(cut.estimated && cut.cache_read == last.prompt() && cut.input > 0, "{last:?} {cut:?}");
}

#[test]
fn the_scripted_server_refuses_what_hosted_apis_refuse() {
    for spec in PROTOCOLS {
        let mut chat = Conversation::new(spec);
        chat.turn(Reply::program("a()"));
        let history = chat.messages.clone();
        chat.messages[0] = Message::user("Build something else.");
        chat.ask(Reply::empty()).finish();
        chat.messages = [&history[..2], &[Message::user("No result.")]].concat();
        chat.ask(Reply::empty()).finish();
        let rejections = chat.server.rejections();
        assert!(rejections[0].ends_with("has changed") && rejections[1] == "a call has no result", "{rejections:?}");
    }
}
