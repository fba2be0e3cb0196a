//! A program can end itself, but never the harness.

use std::time::Duration;

use harness::script::{End, Global, Limits, Outcome, Program, Setup, syntax_warning};

use super::{Log, assert_fails, failure, output};

fn run_within(limits: Limits, source: &str) -> Outcome {
    Program::run(Setup { limits, ..Log::default().setup() }, source)
}

#[test]
fn an_endless_loop_ends_the_program() {
    let limits = Limits { compute: Duration::from_millis(50), ..Limits::default() };
    for source in [
        "for (;;);",
        "for (;;) try { for (;;); } catch {} finally {}",
        "for (;;) new Promise(() => { for (;;); })",
        "for (;;) await 0",
        "(function spin() { Promise.resolve().then(spin) })()",
        "/(a+)+$/.test('a'.repeat(64) + 'b')",
        "({ get x() { for (;;); } })",
        "for (;;) (async () => { for (;;); })()",
        "for (;;) (async function* () { for (;;); })().next()",
    ] {
        assert!(failure(&run_within(limits, source)).message.contains("endless loop"), "{source}");
    }
}

#[test]
fn time_in_host_calls_counts_only_towards_the_total() {
    let limits = Limits { compute: Duration::from_millis(400), ..Limits::default() };
    assert_eq!(run_within(limits, "wait(450); sleep(450); 1").end, End::Finished);
    let limits = Limits { total: Duration::from_millis(50), ..Limits::default() };
    for source in ["for (;;) wait(1)", "sleep(1e12)", "await new Promise(() => setInterval(() => {}, 1))"] {
        assert!(failure(&run_within(limits, source)).message.contains("may not run for more than"), "{source}");
    }
}

#[test]
fn cancellation_ends_a_loop_and_a_sleep() {
    for source in ["{ started(); for (;;); }", "{ started(); sleep(600000) }"] {
        let mut setup = Setup::default();
        let (cancel, (started, has_started)) = (setup.cancel.clone(), std::sync::mpsc::channel());
        let canceller = std::thread::spawn(move || has_started.recv().map(|()| cancel.cancel()));
        let shim = "export default (call) => ({ started: () => call(null) })";
        setup.globals.push(Global::new(shim, move |(): ()| Ok(started.send(()).is_ok())));
        assert_eq!(Program::run(setup, source).end, End::Cancelled);
        canceller.join().unwrap().unwrap();
    }
}

#[test]
fn a_huge_allocation_ends_the_program() {
    let limits = Limits { memory: 8 << 20, ..Limits::default() };
    for source in [
        "const a = []; for (;;) a.push({ a })",
        "const a = []; for (;;) a.push('x'.repeat(1e5) + a.length)",
        "new ArrayBuffer(1e9)",
        "const a = []; for (;;) a.push(await Promise.resolve([a]))",
    ] {
        let outcome = run_within(limits, source);
        assert!(failure(&outcome).message.contains("out of memory"), "{source}: {outcome}");
    }
}

#[test]
fn deep_recursion_and_nesting_end_the_program_even_on_a_small_stack() {
    let work = || {
        assert_fails("function f() { f() }\nf()", 1, "stack");
        assert_fails("async function f() { await f() }\nf()", 1, "stack");
        assert_fails("JSON.parse('['.repeat(1e6))", 1, "stack");
        assert_fails(&"(".repeat(5000), 1, "nest deeper");
        assert_eq!(output(&format!("{}1{}", "(".repeat(390), ")".repeat(390))), "1\n");
        assert_eq!(output("let a = []; for (let i = 0; i < 1e5; i++) a = [a]; void 0"), "");
        for link in
            ["!", "a=", "x=>", "if(1)", "new ", "1?1:", "a:", "1**", "1+", "class extends ", "a.catch().", "do "]
        {
            let source = format!("var a; {}a", link.repeat(20_000));
            assert!(matches!(super::run(&source).0.end, End::Finished | End::Threw(_)), "{link}");
        }
        for link in ["(", "<a>", "a<", "!", "(')',", "x as keyof "] {
            assert!(syntax_warning("a.tsx", &link.repeat(300)).is_some(), "{link}");
        }
        for link in ["<a>", "!", "(')',"] {
            assert!(syntax_warning("a.tsx", &link.repeat(20_000)).is_some(), "{link}");
        }
    };
    std::thread::Builder::new().stack_size(256 << 10).spawn(work).unwrap().join().unwrap();
}

#[test]
fn long_output_keeps_its_head_and_tail_and_spills_to_a_file() {
    let folder = tempfile::tempdir().unwrap();
    let limits = Limits { output: 200, ..Limits::default() };
    let setup = Setup { limits, spill_dir: Some(folder.path().into()), ..Setup::default() };
    let text = Program::run(setup, "for (let i = 0; i < 1000; i++) console.log('é', i)").output;
    let file = std::fs::read_dir(folder.path()).unwrap().next().unwrap().unwrap().path();
    assert!(text.starts_with("é 0\né 1\n") && text.ends_with("é 998\né 999\n") && text.len() < 400, "{text}");
    assert!(text.contains(file.to_str().unwrap()));
    assert_eq!(std::fs::read_to_string(file).unwrap(), (0..1000).map(|i| format!("é {i}\n")).collect::<String>());
}
