//! Loads our JavaScript modules into a realm. Each is compiled once in a process, which keeps realms cheap.

use std::collections::HashMap;
use std::sync::LazyLock;

use parking_lot::Mutex;
use rquickjs::module::WriteOptions;
use rquickjs::{Ctx, Function, Module};

/// By the name of a module and the address of its source, which is static.
type Cache = HashMap<(&'static str, usize, usize), &'static [u8]>;

static BYTECODE: LazyLock<Mutex<Cache>> = LazyLock::new(Mutex::default);

/// Makes a module known under `name`, so that later ones can import it.
fn declare<'js>(ctx: &Ctx<'js>, name: &'static str, source: &'static str) -> rquickjs::Result<Module<'js>> {
    let key = (name, source.as_ptr().addr(), source.len());
    let mut cache = BYTECODE.lock();
    if let Some(&bytecode) = cache.get(&key) {
        drop(cache);
        // SAFETY: this process's own QuickJS wrote the bytes, and they are never freed.
        return unsafe { Module::load(ctx.clone(), bytecode) };
    }
    let module = Module::declare(ctx.clone(), name, source)?;
    cache.insert(key, module.write(WriteOptions::default())?.leak());
    Ok(module)
}

/// Evaluates a module after its imports, and returns its default export.
pub fn default_export<'js>(
    ctx: &Ctx<'js>,
    source: &'static str,
    imports: &[(&'static str, &'static str)],
) -> rquickjs::Result<Function<'js>> {
    for (name, source) in imports {
        declare(ctx, name, source)?;
    }
    let (module, evaluated) = declare(ctx, "shim", source)?.eval()?;
    evaluated.finish::<()>()?;
    module.get("default")
}
