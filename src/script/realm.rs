//! One QuickJS runtime: its globals, its event loop, and the ways to end it from outside.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::ffi::CString;
use std::ptr::NonNull;
use std::rc::Rc;

use rquickjs::function::IntoArgs;
use rquickjs::{Context, Ctx, Exception, FromJs, Function, Object, Persistent, Promise, Runtime, Value, qjs};

use super::builtin;
use super::global::{Caller, Fault, Global, Handler};
use super::meter::{Activity, Meter, Stop};
use super::modules::default_export;
use super::output::Output;
use super::statement::{Role, Statement};

/// The stack that JavaScript may use.
const SCRIPT_STACK: usize = 4 << 20;

/// The stack that must be free to enter a realm: JavaScript's, and as much again for handlers.
const ENTRY_STACK: usize = 2 * SCRIPT_STACK;

/// The kernel is installed first.
const KERNEL: usize = 0;

/// QuickJS drops a promise's reaction silently when it has no memory to queue it.
const NEVER_SETTLES: &str = "this waits for a promise that nothing will ever settle, or the program ran out of memory";

/// Why a statement did not run to its end.
pub enum Abort {
    Returned,
    Threw { place: Option<Place>, message: String },
    Stopped(Stop),
}

/// A line and a column, counted from 1.
pub type Place = (usize, usize);

/// A rejected promise that nothing has handled yet.
struct Rejection {
    order: usize,
    reason: Persistent<Value<'static>>,
    /// The program may hold the promise under a name, so it has until its end to handle it.
    deferred: bool,
}

/// What the realm shares with the callbacks that QuickJS owns.
struct Shared {
    meter: Rc<Meter>,
    output: Rc<RefCell<Output>>,
    statement_line: Cell<usize>,
    /// After the program's end, the one global whose `atEnd` callbacks are running.
    ending: Cell<Option<usize>>,
    rejections: RefCell<HashMap<Persistent<Value<'static>>, Rejection>>,
    rejections_seen: Cell<usize>,
}

pub struct Realm {
    // Fields drop in order, and values must go before their runtime.
    kernel: Persistent<Object<'static>>,
    shared: Rc<Shared>,
    globals: usize,
    context: Context,
}

impl Realm {
    pub fn new(
        globals: Vec<Global>,
        memory: usize,
        meter: Rc<Meter>,
        output: Rc<RefCell<Output>>,
    ) -> Result<Self, String> {
        let shared = Rc::new(Shared {
            meter,
            output,
            statement_line: Cell::new(1),
            ending: Cell::new(None),
            rejections: RefCell::default(),
            rejections_seen: Cell::new(0),
        });
        let runtime = Runtime::new().map_err(|error| error.to_string())?;
        let context = Context::full(&runtime).map_err(|error| error.to_string())?;
        let count = globals.len();
        let kernel = enter(&context, |ctx| {
            install(&ctx, globals, &shared).map_err(|error| rquickjs::CaughtError::from_error(&ctx, error).to_string())
        })?;
        runtime.set_memory_limit(memory);
        watch(&runtime, context.with(|ctx| ctx.as_raw()), &shared);
        Ok(Self { kernel, shared, globals: count, context })
    }

    /// Runs a statement, and then whatever it has made due.
    pub fn run(&self, statement: &Statement) -> Result<(), Abort> {
        self.shared.statement_line.set(statement.lines.first);
        self.step(|ctx| {
            let completion: Object = self.settle(ctx, evaluate(ctx, &statement.code, statement.lines.first)?)?.get()?;
            let returned: Option<Object> = self.kernel(ctx, "returned", ())?;
            let printed = match (&returned, statement.role) {
                (Some(returned), _) => Some((returned, None)),
                (None, Role::Expression) => Some((&completion, None)),
                (None, Role::Mutation(method)) => Some((&completion, Some(method))),
                (None, Role::Binding | Role::Control) => None,
            };
            if let Some((result, mutator)) = printed {
                let value = self.settle(ctx, result.get("value")?)?;
                self.kernel::<()>(ctx, "printResult", (value, mutator))?;
            }
            self.kernel::<()>(ctx, "runDueTimers", ())?;
            self.run_jobs(ctx)?;
            if statement.role == Role::Binding {
                self.shared.rejections.borrow_mut().values_mut().for_each(|rejection| rejection.deferred = true);
            }
            self.raise_rejection(ctx, returned.is_some())?;
            Ok(returned.is_some())
        })
    }

    /// Binds a constant.
    pub fn bind(&self, name: &str, text: &str, line: usize) -> Result<(), Abort> {
        let code = format!("const {name} = {};", serde_json::Value::from(text));
        self.step(|ctx| self.settle(ctx, evaluate(ctx, &code, line)?).map(|_| false))
    }

    /// Waits for the timeouts that are still set, after the last statement.
    pub fn drain(&self) -> Result<(), Abort> {
        self.step(|ctx| {
            while self.kernel(ctx, "runNextTimer", (false,))? {
                self.run_jobs(ctx)?;
                self.raise_rejection(ctx, false)?;
            }
            self.raise_rejection(ctx, true).map(|()| false)
        })
    }

    /// Prints a rejection that the program still had time to handle when it was ended from outside.
    pub fn warn_of_rejection(&self) {
        self.shared.meter.wind_up();
        // Printing the reason may run the program's code, which must reach no handler.
        self.shared.ending.set(Some(KERNEL));
        self.warn(self.step(|ctx| self.raise_rejection(ctx, true).map(|()| false)));
    }

    fn warn(&self, result: Result<(), Abort>) {
        if let Err(Abort::Threw { place, message }) = result {
            let line = place.map(|(line, _)| line);
            let place = line.map(|line| format!("line {line}: ")).unwrap_or_default();
            self.shared.output.borrow_mut().print(&format!("warning: {place}{message}"));
        }
    }

    /// Runs the shims' `atEnd` callbacks. Each can reach only its own handler, so the program cannot act through them.
    pub fn close(self) {
        for index in 1..=self.globals {
            self.shared.meter.wind_up();
            self.shared.ending.set(Some(index));
            self.warn(self.step(|ctx| self.kernel::<()>(ctx, "end", (index,)).map(|()| false)));
        }
    }

    /// Does `work`, which says whether the program returned.
    fn step(&self, work: impl for<'js> FnOnce(&Ctx<'js>) -> rquickjs::Result<bool>) -> Result<(), Abort> {
        let meter = &self.shared.meter;
        meter.during(Activity::Script, || {
            enter(&self.context, |ctx| {
                let result = work(&ctx);
                let thrown = ctx.catch();
                match (meter.stop(), result) {
                    (Some(stop), _) => Err(Abort::Stopped(stop)),
                    (None, Ok(false)) => Ok(()),
                    (None, Ok(true)) => Err(Abort::Returned),
                    (None, Err(rquickjs::Error::Exception)) => Err(self.describe(&ctx, thrown)),
                    (None, Err(error)) => Err(Abort::Threw { place: None, message: error.to_string() }),
                }
            })
        })
    }

    fn kernel<'js, T: FromJs<'js>>(&self, ctx: &Ctx<'js>, name: &str, args: impl IntoArgs<'js>) -> rquickjs::Result<T> {
        self.kernel.clone().restore(ctx)?.get::<_, Function>(name)?.call(args)
    }

    fn describe<'js>(&self, ctx: &Ctx<'js>, thrown: Value<'js>) -> Abort {
        // A full heap leaves no room to describe the error.
        // SAFETY: the context is alive, and this only changes a number in its runtime.
        unsafe { qjs::JS_SetMemoryLimit(qjs::JS_GetRuntime(ctx.as_raw().as_ptr()), (2 << 30) as _) };
        let place = thrown.as_exception().and_then(Exception::stack).and_then(|stack| program_place(&stack));
        let message = self.kernel(ctx, "describe", (thrown,));
        ctx.catch();
        Abort::Threw { place, message: message.unwrap_or_else(|_| "a value was thrown that cannot be shown".into()) }
    }

    /// Runs the event loop until `value` is settled, if it is a promise.
    fn settle<'js>(&self, ctx: &Ctx<'js>, value: Value<'js>) -> rquickjs::Result<Value<'js>> {
        let Some(promise) = value.as_promise() else { return Ok(value) };
        loop {
            self.run_jobs(ctx)?;
            if let Some(result) = Promise::result(promise) {
                return result;
            }
            if !self.kernel(ctx, "runNextTimer", (true,))? {
                self.raise_rejection(ctx, true)?;
                return Err(Exception::throw_message(ctx, NEVER_SETTLES));
            }
        }
    }

    fn run_jobs(&self, ctx: &Ctx) -> rquickjs::Result<()> {
        ctx.drain_jobs().or_else(|error| Err(ctx.throw(error.into_value(ctx)?)))?;
        self.shared.meter.stop().map_or(Ok(()), |_| Err(throw_uncatchable(ctx)))
    }

    /// Throws the oldest unhandled rejection.
    fn raise_rejection(&self, ctx: &Ctx, deferred_too: bool) -> rquickjs::Result<()> {
        let rejections = self.shared.rejections.borrow();
        let ended = self.shared.ending.get().is_some();
        // Ending a program rejects the promises that were running, which is none of its faults.
        let due = rejections.values().filter(|it| if it.deferred { deferred_too } else { !ended });
        match due.min_by_key(|rejection| rejection.order) {
            Some(rejection) => Err(ctx.throw(rejection.reason.clone().restore(ctx)?)),
            None => Ok(()),
        }
    }
}

impl Drop for Realm {
    fn drop(&mut self) {
        // The runtime's own callbacks keep `shared` alive for longer than these values may live.
        self.shared.rejections.take();
    }
}

/// Enters the context on a stack that is deep enough, whichever thread this is.
fn enter<T>(context: &Context, work: impl for<'js> FnOnce(Ctx<'js>) -> T) -> T {
    stacker::maybe_grow(ENTRY_STACK, 2 * ENTRY_STACK, || {
        context.with(|ctx| {
            // SAFETY: the context is alive and locked, and these calls only change numbers in its runtime.
            unsafe {
                let runtime = qjs::JS_GetRuntime(ctx.as_raw().as_ptr());
                qjs::JS_UpdateStackTop(runtime);
                qjs::JS_SetMaxStackSize(runtime, SCRIPT_STACK as _);
            }
            work(ctx)
        })
    })
}

fn install<'js>(
    ctx: &Ctx<'js>,
    globals: Vec<Global>,
    shared: &Rc<Shared>,
) -> rquickjs::Result<Persistent<Object<'static>>> {
    let load = |index, Global { shim, imports, handler }| {
        rquickjs::Result::Ok((default_export(ctx, shim, &imports)?, native(ctx, index, handler, shared.clone())?))
    };
    let (start, call) = load(KERNEL, builtin::kernel(shared.meter.clone()))?;
    let kernel: Object = start.call((call,))?;
    let install: Function = kernel.get("install")?;
    for (index, global) in (KERNEL + 1..).zip(globals) {
        let (shim, call) = load(index, global)?;
        install.call::<_, ()>((index, shim, call))?;
    }
    Ok(Persistent::save(ctx, kernel))
}

/// The function through which a shim reaches its handler, from JSON text to a value.
fn native<'js>(ctx: &Ctx<'js>, index: usize, handler: Handler, shared: Rc<Shared>) -> rquickjs::Result<Function<'js>> {
    Function::new(ctx.clone(), move |ctx: Ctx<'js>, request: String| {
        let meter = &shared.meter;
        if meter.stop().is_some() || shared.ending.get().is_some_and(|ending| ![ending, KERNEL].contains(&index)) {
            return Err(throw_uncatchable(&ctx));
        }
        let line = || {
            let stack = Exception::from_message(ctx.clone(), "").ok().and_then(|error| error.stack());
            stack.and_then(|stack| program_place(&stack)).map_or(shared.statement_line.get(), |(line, _)| line)
        };
        let caller = Caller { line: &line, print: &|text| shared.output.borrow_mut().print(text) };
        let reply = meter.during(Activity::Host, || handler(&request, &caller));
        if reply == Err(Fault::Halt) {
            meter.halt();
        }
        match reply {
            Ok(json) if meter.stop().is_none() => ctx.json_parse(json),
            Err(Fault::Throw(message)) if meter.stop().is_none() => Err(Exception::throw_message(&ctx, &message)),
            _ => Err(throw_uncatchable(&ctx)),
        }
    })
}

fn watch(runtime: &Runtime, context: NonNull<qjs::JSContext>, shared: &Rc<Shared>) {
    let meter = shared.meter.clone();
    runtime.set_interrupt_handler(Some(Box::new(move || {
        // SAFETY: QuickJS calls this only while it runs code in that context.
        meter.stop().inspect(|_| unsafe { forbid_calls(context) }).is_some()
    })));
    let shared = shared.clone();
    runtime.set_host_promise_rejection_tracker(Some(Box::new(move |ctx, promise, reason, handled| {
        let (mut rejections, promise) = (shared.rejections.borrow_mut(), Persistent::save(&ctx, promise));
        if handled {
            rejections.remove(&promise);
        } else {
            let order = shared.rejections_seen.replace(shared.rejections_seen.get() + 1);
            rejections.insert(promise, Rejection { order, reason: Persistent::save(&ctx, reason), deferred: false });
        }
    })));
}

/// Makes every further call overflow the stack. `new Promise` swallows even an uncatchable error, so a loop around
/// it would otherwise outlive any number of interrupts.
///
/// # Safety
/// The context must be alive.
unsafe fn forbid_calls(context: NonNull<qjs::JSContext>) {
    // SAFETY: the caller vouches for the context, and this only changes a number in its runtime.
    unsafe { qjs::JS_SetMaxStackSize(qjs::JS_GetRuntime(context.as_ptr()), 1) }
}

fn throw_uncatchable(ctx: &Ctx) -> rquickjs::Error {
    let error = match Exception::from_message(ctx.clone(), "the program has ended") {
        Ok(error) => error.into_value(),
        Err(error) => return error,
    };
    // SAFETY: the context and the error are alive.
    unsafe {
        qjs::JS_SetUncatchableError(ctx.as_raw().as_ptr(), error.as_raw());
        forbid_calls(ctx.as_raw());
    }
    ctx.throw(error)
}

/// Evaluates global code that starts on `line`, with top-level `await`. Gives a promise of `{ value }`.
fn evaluate<'js>(ctx: &Ctx<'js>, code: &str, line: usize) -> rquickjs::Result<Value<'js>> {
    let filename = CString::new("program")?;
    let mut options = qjs::JSEvalOptions {
        version: qjs::JS_EVAL_OPTIONS_VERSION as _,
        eval_flags: (qjs::JS_EVAL_TYPE_GLOBAL | qjs::JS_EVAL_FLAG_ASYNC) as _,
        filename: filename.as_ptr(),
        line_num: line as _,
    };
    let terminated = format!("{code}\0");
    // SAFETY: the text is terminated as QuickJS requires, it and the options outlive the call, and the result is ours.
    let value = unsafe {
        let raw = qjs::JS_Eval2(ctx.as_raw().as_ptr(), terminated.as_ptr().cast(), code.len() as _, &mut options);
        Value::from_raw(ctx.clone(), raw)
    };
    if value.is_exception() { Err(rquickjs::Error::Exception) } else { Ok(value) }
}

/// The place of the innermost frame that belongs to the program.
fn program_place(stack: &str) -> Option<Place> {
    let position = |frame| str::split_once(frame, "(program:").or_else(|| frame.split_once("at program:"));
    stack.lines().find_map(|frame| {
        let (line, column) = position(frame)?.1.trim_end_matches(')').split_once(':')?;
        Some((line.parse().ok()?, column.parse().ok()?))
    })
}
