//! When statements run, how programs end, and what the outcome says.

use std::cell::RefCell;
use std::rc::Rc;

use harness::script::{End, Fault, Flow, Global, Input, Lines, Program, Progress, Setup, Unfinished};

use super::{Log, assert_fails, failure, output, run};

#[test]
fn a_statement_runs_as_soon_as_it_is_certain() {
    let log = Log::default();
    let mut program = Program::new(log.setup());
    let steps = [
        ("note('a')", 0),
        (";", 1),
        ("\nnote('b')\n", 1),
        ("note(", 2),
        ("'c');\nif (true) { note('d') }\n", 3),
        ("else { note('never') }", 4),
        ("\nfor (const x of ['e']) { note(x) }", 5),
        ("\ntry { note('f') } catch {}\n", 5),
        ("finally { note('g') }", 7),
        ("\nnote('h')\n// @file a\n", 8),
        ("text\n// @end\n", 9),
    ];
    for (chunk, ran) in steps {
        assert_eq!(program.feed(chunk), Flow::Continue);
        assert_eq!((log.entries().len(), program.started()), (ran, ran > 0), "after {chunk:?}");
    }
    assert_eq!(program.finish(Input::Whole).end, End::Finished);
}

#[test]
fn bindings_last_and_expressions_are_printed() {
    let source = "const a = 1; let b = await Promise.resolve(2); var c\nc = 3\nb++\nfunction f() { return a + b + c }\n\
                  class K {}\nf()\nundefined\nquiet\n'text'\n;({ a: [1, 'x'], b: null })\nPromise.resolve(5)\n\
                  new Map([[1, 2]])\n''";
    assert_eq!(output(source), "7\ntext\n{\"a\":[1,\"x\"],\"b\":null}\n5\nMap [[1,2]]\n\"\"\n");
}

#[test]
fn a_change_to_a_collection_prints_nothing() {
    let source = "const list = [], map = new Map(), set = new Set(), record = { a: 1, n: 0 };
                  list.push(2); list.unshift(3); map.set('a', []).set('b', 1); map.get('a')?.push(1); map.delete('b');
                  set.add(1); record.n++; delete record.a;
                  [list, map, set, record]";
    assert_eq!(output(source), "[[3,2],Map [[\"a\",[1]]],Set [1],{\"n\":1}]\n");
}

#[test]
fn other_methods_are_printed_even_under_a_mutator_s_name() {
    let source = "const http = { delete: () => ({ status: 204 }) }, sums = { add: async (a, b) => a + b };
                  http.delete('/a'); sums.add(1, 2); [2, 1].sort(); [4].pop(); console.log([].push(0))";
    assert_eq!(output(source), "{\"status\":204}\n3\n[1,2]\n4\n1\n");
}

#[test]
fn a_throw_keeps_the_output_and_later_blocks_and_says_what_ran() {
    let log = Log::default();
    let mut program = Program::new(log.setup());
    assert_eq!(program.feed("console.log('so far');\n\nfor (const x of [1]) {\n  fail('no');\n}"), Flow::Stop);
    assert_eq!(program.feed("\nnote('never');\n// @file a.txt\nA\n// @end\n// @file b.txt\nB"), Flow::Stop);
    let outcome = program.finish(Input::Cut);
    assert_eq!(
        outcome.to_string(),
        "so far\nline 4: no\n  at: fail('no');\nLine 1 ran; lines 3-5 stopped; the rest did not run. Effects stay, \
         variables do not: send only what is left.\nBlocks kept, not applied: a.txt. Call fs.applyPending(); \
         do not resend."
    );
    assert!(log.entries().is_empty());
}

#[test]
fn a_syntax_error_stops_the_program_without_waiting_for_its_end() {
    for broken in ["const x = ;", "note(1 2);", "note('a'));", "note('a\n", "a b\nfoo "] {
        let log = Log::default();
        let mut program = Program::new(log.setup());
        assert_eq!(program.feed(&format!("note('first');\n{broken}")), Flow::Stop, "{broken}");
        program.feed("\n// @file a\nA\n// @end\n");
        let outcome = program.finish(Input::Whole);
        assert_eq!((failure(&outcome).line, outcome.ran_through, outcome.pending.len()), (2, 1, 1), "{broken}");
        assert_eq!(log.entries(), ["first"]);
    }
}

#[test]
fn an_unfinished_statement_or_block_never_runs() {
    for tail in ["note('b')", "if (true) note('b');", "// @file b\nB\n// @end", "try { note('b') } catch {}"] {
        let log = Log::default();
        let mut program = Program::new(log.setup());
        program.feed(&format!("note('a');\n{tail}"));
        let end = program.finish(Input::Cut).end;
        assert!(matches!(end, End::Cut { unfinished: Some(Unfinished { line: 2, .. }) }), "{tail}: {end:?}");
        assert_eq!(log.entries(), ["a"]);
    }
}

#[test]
fn a_cut_in_a_block_names_the_file_that_was_not_written() {
    let cut = |tail: &str| {
        let mut program = Program::new(Log::default().setup());
        program.feed(&format!("// @file a.txt\nA\n// @end\n{tail}"));
        program.finish(Input::Cut).to_string()
    };
    for tail in ["// @file src/b.js\nlet b", "// @edit src/b.js <<X\nold\n// @with X\nne"] {
        assert_eq!(
            cut(tail),
            "The program was cut off in the block for src/b.js at line 4. Nothing of that block was written or kept. \
             Lines 1-3 ran; the rest did not run. Effects stay, variables do not: send only what is left."
        );
    }
    assert!(cut("// @text b\nB").starts_with("The program was cut off in the statement or block at line 4."));
}

#[test]
fn a_return_ends_the_program_and_no_catch_sees_it() {
    let (outcome, log) =
        run("try { var v = 'v'; return v, 'why' } catch { note('caught') } finally { note(v) }\nnote('no')");
    assert_eq!((outcome.end, outcome.output.as_str(), log), (End::Returned, "why\n", vec!["v".into()]));
    assert_eq!(output("if (false) return; else var kept = 1\nif (!kept) return\nkept"), "1\n");
    assert_eq!(run("for (;;) { [1].map(() => { return 1 }); return\n}").0.end, End::Returned);
}

#[test]
fn an_error_names_the_innermost_line_of_the_program() {
    let (outcome, _) = run("function f() {\n  fail('inner');\n}\n\ncallBack(\n  f);");
    assert_eq!((failure(&outcome).line, outcome.stopped_in), (2, Some(Lines { first: 5, last: 6 })));
    assert_fails("callBack(async () => {\n  await 1;\n  null.x;\n});", 3, "TypeError");
    assert_fails("1;\nthrow { code: 7 }", 2, "{\"code\":7}");
    assert_fails("const a = 1;\nconst a = 2;", 2, "redeclaration");
    assert_eq!(output("const f = () =>\n  line();\n\nf()\nline()"), "2\n5\n");
}

#[test]
fn an_unhandled_rejection_is_an_error() {
    let (outcome, log) = run("[1].forEach(async () => {\n  fail('lost');\n});\nnote('never');");
    assert_eq!((failure(&outcome).line, log.len()), (2, 0));
    assert_fails("const p = (async () => fail('held'))();\n1;", 1, "held");
    assert_eq!(output("const p = Promise.reject(1);\n2;\ntry { await p } catch { console.log(3) }"), "2\n3\n");
    assert_eq!(run("const p = (async () => fail('held'))();\nhalt()").0.to_string(), "warning: line 1: held");
    assert_fails("await new Promise(() => {})", 1, "nothing will ever settle");
}

#[test]
fn a_halt_cannot_be_caught_or_outlived() {
    for source in [
        "try { halt() } catch { note('x') } finally { note('x') }",
        "new Promise(() => halt()); note('x')",
        "{ new Promise(() => halt()); note('x') }",
        "for (;;) try { new Promise(() => halt()) } catch { note('x') }",
        "{ setTimeout(() => note('x')); Promise.resolve().then(() => note('x')); halt() }",
        "halt().catch(() => note('x'))",
        "await Promise.allSettled([1, 2].map(async (n) => { await 0; n == 1 ? halt() : note('x') }))",
        "await (async function* () { try { halt() } finally { note('x') } })().next()",
    ] {
        let (outcome, log) = run(source);
        assert_eq!((outcome.end, outcome.output.len(), log.len()), (End::Halted, 0, 0), "{source}");
    }
}

#[test]
fn a_shim_can_save_its_state_after_any_end_but_reaches_no_other_handler() {
    let log = Log::default();
    let mut setup = log.setup();
    let other = log.clone();
    setup.globals.push(Global::new("export default (call) => ({ other: () => call(null) })", move |(): ()| {
        other.0.borrow_mut().push("other".into());
        Ok(())
    }));
    let outcome = Program::run(setup, "atEnd(() => { note('saved'); other() }); halt()");
    assert_eq!((outcome.end, log.entries()), (End::Halted, vec!["saved".into()]));
}

#[test]
fn a_program_cannot_reach_or_redirect_a_private_call() {
    let hook = "let seen = 0; Error.prepareStackTrace = () => { seen++ }; try { fail('x') } catch {} seen";
    assert_eq!(output(hook), "0\n");
    assert_eq!(run("Object.prototype.toJSON = () => ({ op: 'halt' }); note('mine')").1, ["mine"]);
    assert_fails("call({ op: 'halt' })", 1, "call is not defined");
}

#[test]
fn progress_is_reported_in_order_and_a_fault_keeps_a_statement_from_running() {
    let (log, seen) = (Log::default(), Rc::new(RefCell::new(Vec::new())));
    let (record, line) = (seen.clone(), |n| Lines { first: n, last: n });
    let observe = Box::new(move |progress: Progress| {
        record.borrow_mut().push(progress.clone());
        if progress == Progress::Started(line(4)) { Err(Fault::Halt) } else { Ok(()) }
    });
    Program::run(Setup { observe, ..log.setup() }, "// @step One\nnote('a')\n// @step Two\nnote('b')");
    let step = |title: &str| Progress::Step(title.into());
    let expected =
        [step("One"), Progress::Started(line(2)), Progress::Finished(line(2)), step("Two"), Progress::Started(line(4))];
    assert_eq!((seen.take(), log.entries()), (expected.to_vec(), vec!["a".into()]));
}

#[test]
fn programs_nest_and_shims_import_modules() {
    let shim = "import { name } from './name.js'; export default (call) => ({ [name]: call })";
    for _cached in [false, true] {
        let nest = Global::new(shim, |source: String| Ok(run(&source).0.to_string()));
        let globals = vec![nest.import("name.js", "export const name = 'nest'")];
        let outcome = Program::run(Setup { globals, ..Setup::default() }, "const a = 1; nest('typeof a')");
        assert_eq!(outcome.to_string(), "undefined");
    }
}

#[test]
fn a_broken_shim_is_our_fault() {
    let globals = vec![Global::new("export default () => missing", |(): ()| Ok(()))];
    let outcome = Program::run(Setup { globals, ..Setup::default() }, "1");
    assert!(matches!(outcome.end, End::Broken { message } if message.contains("missing")));
}

#[test]
fn odd_strings_and_wrong_arguments_do_not_break_a_host_call() {
    assert_eq!(run(r"note('a\ud83d \\ud83d 😀\0')").1, ["a\u{fffd} \\ud83d 😀\0"]);
    assert_fails(r"throw new Error('\udc00')", 1, "\u{fffd}");
    assert_fails("note(7)", 1, "wrong argument: invalid type: integer `7`, expected a string");
}

#[test]
fn an_error_in_a_long_line_quotes_its_own_clause() {
    let source = format!("function f() {{\n{}fail('here'); line();\n}}\nf()", "'é'; line(); ".repeat(20));
    let failure = failure(&run(&source).0).clone();
    assert_eq!((failure.line, failure.near.as_str()), (2, "fail('here'); line();"));
}
