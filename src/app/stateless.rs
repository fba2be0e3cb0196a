//! Which services certainly remember nothing, and so need no restart when data is emptied.
//!
//! That is our own static server, and `vite preview` with no code of the app's in it. Anything in doubt is restarted.

use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;

use super::infer::Package;
use super::manifest::{Server, Service};
use crate::sandbox::Files;

/// What a Vite configuration can import without gaining a server of its own.
const PLAIN_IMPORTS: &str = r"(?x)^(
    vite | vitest/config | (node:)?(path|url|process) | @vitejs/plugin-(react|react-swc|vue|vue-jsx|legacy)
    | @preact/preset-vite | @sveltejs/vite-plugin-svelte | @tailwindcss/(vite|postcss) | tailwindcss | autoprefixer
    | vite-tsconfig-paths | vite-plugin-(svgr|solid|pwa) | lovable-tagger
)$";
/// Where a configuration can run its own code for a request, or import what cannot be read here.
const HOOKS: &str = r"configurePreviewServer|\bbypass\b|\bconfigure\b|\brequire\b|\bimport\s*\(";

/// An optional `cd`, optional variables, then Vite itself or a script, with plain flags.
static COMMAND: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"^(?:cd (?<cd>[\w./-]+) *&& *)?(?:\w+=[\w$:/.\x22{}-]* +)*(?:exec )?",
        r"(?:(?:npx |(?:\./)?node_modules/\.bin/)?vite preview|",
        r"(?:npm|pnpm|yarn)(?: --prefix (?<prefix>[\w./-]+))?(?: run)? (?<script>[\w:-]+)(?: --)?)",
        r"(?: +(?:--(?:port|host|strictPort|outDir|base)(?:=\S+)?|[\w$.\x22{}/]+))*$",
    ))
});
static IMPORT: LazyLock<Regex> = LazyLock::new(|| pattern(r#"\b(?:from|import)\s*["']([^"']+)["']"#));
static IS_PLAIN: LazyLock<Regex> = LazyLock::new(|| pattern(PLAIN_IMPORTS));
static HOOK: LazyLock<Regex> = LazyLock::new(|| pattern(HOOKS));

fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("the pattern is a constant")
}

pub(super) fn is_stateless(service: &Service, files: &Files) -> bool {
    match &service.server {
        Server::Static(_) => true,
        Server::Command(commands) => is_plain_preview(&commands.run, files).unwrap_or(false),
    }
}

fn is_plain_preview(command: &str, files: &Files) -> Option<bool> {
    let parts = COMMAND.captures(command.trim())?;
    let part = |name| parts.name(name).map(|found| found.as_str());
    let folder = Path::new(part("cd").unwrap_or_default()).join(part("prefix").unwrap_or_default());
    if let Some(name) = part("script") {
        let package = Package::read(files, &folder).ok()?;
        let inner = COMMAND.captures(package.script(name)?)?;
        let does_more = package.script(&format!("pre{name}")).is_some();
        if does_more || inner.name("script").is_some() || inner.name("cd").is_some() {
            return Some(false);
        }
    }
    let configurations =
        ["js", "mjs", "cjs", "ts", "mts", "cts"].map(|ending| folder.join(format!("vite.config.{ending}")));
    Some(configurations.iter().filter(|path| files.exists(path)).all(|path| {
        files.read_text(path).is_ok_and(|text| {
            !HOOK.is_match(&text) && IMPORT.captures_iter(&text).all(|import| IS_PLAIN.is_match(&import[1]))
        })
    }))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::sandbox::Access;

    const PLAIN: &str = "import react from '@vitejs/plugin-react'\nexport default { plugins: [react()] }";

    fn judge(command: &str, script: &str, configuration: &str) -> bool {
        let dir = tempfile::tempdir().unwrap();
        let files = Files::open(dir.path(), Access::ReadWrite).unwrap();
        for folder in [".", "web"] {
            files
                .write(format!("{folder}/package.json"), format!(r#"{{"scripts": {{"preview": "{script}"}}}}"#))
                .unwrap();
            files.write(format!("{folder}/vite.config.ts"), configuration).unwrap();
        }
        is_plain_preview(command, &files) == Some(true)
    }

    #[test]
    fn a_plain_vite_preview_is_stateless() {
        for command in [
            "npm run preview -- --port $PORT",
            "cd web && npm run preview -- --host 127.0.0.1 --port \"$PORT\" --strictPort",
            "npm --prefix web run preview -- --port=$PORT",
            "npx vite preview --port $PORT",
        ] {
            assert!(judge(command, "vite preview", PLAIN), "{command}");
        }
    }

    #[test]
    fn anything_that_could_remember_is_not() {
        let command = "npm run preview -- --port $PORT";
        assert!(!judge(command, "node server.js", PLAIN));
        assert!(!judge(command, "node api.js & vite preview", PLAIN));
        assert!(!judge(command, "vite preview --config other.js", PLAIN));
        assert!(!judge("python3 seed.py && npx vite preview", "", PLAIN));
        assert!(!judge(command, "vite preview", "import { sveltekit } from '@sveltejs/kit/vite'"));
        assert!(!judge(command, "vite preview", "import api from './api.js'"));
        assert!(!judge(command, "vite preview", "export default { plugins: [{ configurePreviewServer() {} }] }"));
    }
}
