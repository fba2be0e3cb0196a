//! Checks that the tools a stack names are there for sandboxed commands, before money is spent on building with them.

use std::path::PathBuf;
use std::sync::LazyLock;

use tokio_util::sync::CancellationToken;

use super::Error;
use crate::sandbox::{Command, Sandbox};

struct Toolchain {
    /// The words of a stack that call for it.
    words: &'static str,
    name: &'static str,
    probe: &'static str,
    install: &'static str,
}

#[rustfmt::skip]
const TOOLCHAINS: &[Toolchain] = &[
    Toolchain {
        words: "node nodejs npm react vite next nextjs vue nuxt svelte sveltekit angular solidjs preact astro remix \
                express fastify hono nestjs typescript",
        name: "Node.js with npm", probe: "node --version && npm --version", install: "https://nodejs.org",
    },
    Toolchain {
        words: "python python3 fastapi flask django starlette uvicorn sqlalchemy",
        name: "Python 3 with venv", probe: "python3 -c 'import ensurepip, venv'",
        install: "apt install python3 python3-venv, or brew install python",
    },
    Toolchain {
        words: "postgres postgresql",
        name: "the PostgreSQL server", probe: "initdb --version && postgres --version",
        install: "apt install postgresql, or brew install postgresql",
    },
    Toolchain { words: "go golang gin", name: "Go", probe: "go version", install: "https://go.dev/dl" },
    Toolchain { words: "rust cargo axum actix", name: "Rust", probe: "cargo --version", install: "https://rustup.rs" },
    Toolchain { words: "pnpm", name: "pnpm", probe: "command -v pnpm", install: "npm install -g pnpm" },
    Toolchain { words: "yarn", name: "Yarn", probe: "command -v yarn", install: "npm install -g yarn" },
    Toolchain { words: "bun", name: "Bun", probe: "bun --version", install: "https://bun.sh" },
    Toolchain { words: "deno", name: "Deno", probe: "deno --version", install: "https://deno.com" },
    Toolchain { words: "uv", name: "uv", probe: "uv --version", install: "pipx install uv" },
    Toolchain { words: "ruby rails sinatra", name: "Ruby", probe: "ruby --version", install: "apt or brew install ruby" },
    Toolchain { words: "php laravel symfony", name: "PHP", probe: "php --version", install: "apt or brew install php" },
    Toolchain { words: "java springboot", name: "a JDK", probe: "javac -version", install: "https://adoptium.net" },
    Toolchain {
        words: "redis", name: "the Redis server", probe: "redis-server --version",
        install: "apt install redis-server, or brew install redis",
    },
];

/// Words after which the rest of a clause names what is not wanted.
const NEGATIONS: [&str; 5] = ["no", "not", "without", "instead", "never"];

/// Debian and Homebrew keep the PostgreSQL server off the `PATH`.
static POSTGRES: LazyLock<Option<PathBuf>> = LazyLock::new(|| {
    let parents = ["/usr/lib/postgresql", "/opt/homebrew/opt", "/usr/local/opt"];
    let versions = parents.iter().flat_map(std::fs::read_dir).flatten().flatten().map(|entry| entry.path().join("bin"));
    versions.filter(|bin| bin.join("initdb").exists()).max_by_key(|bin| (bin.as_os_str().len(), bin.clone()))
});

/// A script that also finds the tools that a system keeps out of the way. Its lines keep their numbers.
pub(super) fn with_path(script: &str) -> String {
    match POSTGRES.as_ref().and_then(|bin| bin.to_str()).filter(|bin| !bin.contains('\'')) {
        Some(bin) => format!("PATH=\"$PATH\":'{bin}'; {script}"),
        None => script.into(),
    }
}

/// Refuses a free-text stack that names a toolchain which does not run in the sandbox. Unknown words pass.
pub fn check_toolchains(stack: &str, sandbox: &Sandbox, cancel: &CancellationToken) -> Result<(), Error> {
    let mut missing = Vec::new();
    for Toolchain { name, probe, install, .. } in named_in(stack) {
        if !sandbox.run(&Command::new(with_path(probe)), cancel)?.success() {
            missing.push(format!("{name}, but `{probe}` fails in the sandbox. Install it ({install})"));
        }
    }
    if missing.is_empty() {
        return Ok(());
    }
    Err(Error::Misuse(format!("the stack needs {}, or name another with --stack", missing.join(". It also needs "))))
}

fn named_in(stack: &str) -> impl Iterator<Item = &'static Toolchain> {
    let mut wanted = Vec::new();
    for clause in stack.split([',', ';', '(', ')', '\n']).flat_map(|part| part.split(". ")) {
        let words: Vec<_> =
            clause.split(|letter: char| !letter.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
        // In a sentence, these are English unless they have a capital.
        let is_english = |word: &str| words.len() > 3 && ["go", "next", "express", "solid"].contains(&word);
        let names = words.iter().filter(|word| !is_english(word)).map(|word| word.to_lowercase());
        wanted.extend(names.take_while(|word| !NEGATIONS.contains(&word.as_str())));
    }
    TOOLCHAINS
        .iter()
        .filter(move |toolchain| toolchain.words.split(' ').any(|word| wanted.iter().any(|own| own == word)))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn names(stack: &str) -> Vec<&'static str> {
        named_in(stack).map(|toolchain| toolchain.name).collect()
    }

    #[test]
    fn a_stack_names_toolchains_by_whole_words_that_are_not_negated() {
        assert_eq!(names("React, Vite, FastAPI and SQLite"), ["Node.js with npm", "Python 3 with venv"]);
        assert_eq!(names("Next.js + PostgreSQL"), ["Node.js with npm", "the PostgreSQL server"]);
        assert_eq!(names("go + htmx"), ["Go"]);
        assert_eq!(names("Django instead of Rails"), ["Python 3 with venv"]);
        assert!(names("plain JavaScript, no React or npm; go easy on the bundle").is_empty());
    }
}
