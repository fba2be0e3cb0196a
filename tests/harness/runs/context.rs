//! A long conversation gives way to a new one that still knows its task.

use super::team::*;
use crate::scripted::Reply;

/// A team whose generator, asked to mend a failed build, sets off a rollover with `replies`.
fn rolled_over(replies: Vec<Reply>, flags: &[&str]) -> (Team, String) {
    let team = Team::agreed();
    let finding = r#"finding({ summary: "The heading is dull.", blocking: false });"#;
    team.generator([hand_over(&dead("add"))]).evaluator([graded(&format!("{CHECK_ADD}{finding}")), GRADE.into()]);
    replies.into_iter().for_each(|reply| _ = team.server.queue("generator", reply));
    team.generator(["store.kept".into(), hand_over(COUNTER)]);

    team.build(flags).exits(0);

    team.server.assert_done();
    let requests = team.server.requests("generator");
    let [.., fresh, next] = &requests[..] else { unreachable!() };
    assert_eq!((fresh.turns(), next.news().trim()), (0, "7"));
    for kept in ["It counts.", "**add** (F1, action)", "add failed", "The heading is dull."] {
        has(&fresh.text(), kept);
    }
    let seed = fresh.text();
    (team, seed)
}

fn long_turn() -> Reply {
    Reply::program("store.kept = 7; 'half way'").usage(900_000, 10)
}

#[test]
fn compact_seeds_it_with_a_summary() {
    let (team, seed) = rolled_over(vec![long_turn(), Reply::prose("The handler is misspelt.")], &[]);
    has(&seed, "The handler is misspelt.");
    assert!(!team.place.path("run/sprints/01/handoff-1.md").exists());
}

#[test]
fn reset_seeds_it_with_a_handoff_that_is_also_a_file() {
    let handoff = Reply::program("submit({ state: 'Found the cause.', next: ['Rename the handler.'] })");
    let (team, seed) = rolled_over(vec![long_turn(), handoff], &["--context=reset"]);
    has(&seed, "Next: Rename the handler.");
    has(&team.git("run", &["show", "HEAD:sprints/01/handoff-1.md"]), "1. Rename the handler.");
}

#[test]
fn an_overflow_seeds_it_from_the_journal() {
    let (_, seed) =
        rolled_over(vec![Reply::program("store.kept = 7; 'half way'"), Reply::error(400, "prompt is too long")], &[]);
    has(&seed, "half way");
}

#[test]
fn a_change_of_model_starts_a_new_conversation() {
    let team = Team::agreed();
    team.generator(["'half way'", "'not done'"]).build(&["--max-turns=2"]).exits(3);
    team.server.queue("other", Reply::program(hand_over(COUNTER)));
    team.evaluator([graded(CHECK_ADD)]);

    team.resume(&["--generator-model=compatible/other", "--max-turns=9"]).exits(0);

    let request = &team.server.requests("other")[0];
    assert_eq!(request.turns(), 0);
    has(&request.text(), "not done");
}
