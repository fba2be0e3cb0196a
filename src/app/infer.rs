//! How to run an app that has no manifest: by its `package.json`, or as a static site.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde::de::IgnoredAny;

use super::Error;
use super::manifest::{self, Commands, Manifest, Server, Service};
use crate::sandbox::Files;

const SITE_FOLDERS: [&str; 4] = [".", "public", "dist", "build"];
const OUTPUT_FOLDERS: [&str; 6] = ["dist", "build", "out", "_site", "public", "."];
const VITE_FLAGS: &str = "--host 127.0.0.1 --port $PORT --strictPort";
const NEXT_FLAGS: &str = "--hostname 127.0.0.1 --port $PORT";

/// What matters here of a `package.json`.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Package {
    scripts: BTreeMap<String, Script>,
    dependencies: BTreeMap<String, IgnoredAny>,
    dev_dependencies: BTreeMap<String, IgnoredAny>,
    workspaces: Option<IgnoredAny>,
}

/// People keep comments among their scripts, as lists.
#[derive(Deserialize)]
#[serde(untagged)]
enum Script {
    Text(String),
    Other(IgnoredAny),
}

impl Package {
    /// The package in a folder of the app; an empty one if there is none.
    pub fn read(files: &Files, folder: &Path) -> Result<Self, Error> {
        let path = folder.join("package.json");
        if !files.exists(&path) {
            return Ok(Self::default());
        }
        serde_json::from_str(&manifest::read_text(files, &path)?)
            .map_err(|cause| Error::App(format!("{}: {cause}", path.display())))
    }

    pub fn script(&self, name: &str) -> Option<&str> {
        match self.scripts.get(name)? {
            Script::Text(text) => Some(text),
            Script::Other(_) => None,
        }
    }

    /// The first of these scripts that exists.
    fn first_of(&self, names: &[&'static str]) -> Option<&'static str> {
        names.iter().copied().find(|name| self.script(name).is_some())
    }

    /// Whether a script ends by running `tool`, so that flags after it go there.
    fn ends_with(&self, name: &str, tool: &str) -> bool {
        let last = self.script(name).and_then(|script| script.rsplit("&&").next()).unwrap_or_default();
        last.split_whitespace().find(|word| !word.contains('=') && !["npx", "cross-env"].contains(word)) == Some(tool)
    }

    /// Whether `tool` is the whole server, and not a part of the app's own.
    fn is_served_by(&self, tool: &str) -> bool {
        match self.first_of(&["start", "dev", "serve", "preview"]) {
            Some(script) => self.ends_with(script, tool),
            None => self.dependencies.contains_key(tool) || self.dev_dependencies.contains_key(tool),
        }
    }

    /// The app's own script for a tool, since it may do more or have flags, or else the tool itself.
    fn tool_command(&self, script: &str, tool: &str, arguments: &str, flags: &str) -> String {
        let is_the_same = self.script(script).is_some_and(|text| text.contains(arguments));
        if is_the_same && self.ends_with(script, tool) {
            format!("npm run {script} -- {flags}")
        } else {
            format!("npx {arguments} {flags}")
        }
    }
}

pub(super) fn manifest(files: &Files) -> Result<Manifest, Error> {
    let package = Package::read(files, Path::new(""))?;
    let build = package.first_of(&["build"]).map(npm_run);
    let (build, server) = if package.is_served_by("vite") {
        let run = package.tool_command("preview", "vite", "vite preview", VITE_FLAGS);
        let dev = package.tool_command("dev", "vite", "vite", VITE_FLAGS);
        (build.or(Some("npx vite build".into())), commands(run, Some(dev), false))
    } else if package.is_served_by("next") {
        let run = package.tool_command("start", "next", "next start", NEXT_FLAGS);
        let dev = package.tool_command("dev", "next", "next dev", NEXT_FLAGS);
        (build.or(Some("npx next build".into())), commands(run, Some(dev), false))
    } else if let Some(script) = package.first_of(&["start", "preview", "serve", "dev"]) {
        (build, commands(npm_run(script), package.first_of(&["dev"]).map(npm_run), true))
    } else if build.is_some() && has_page(files, &["src", ".", "public"]) {
        (build, Server::Static(OUTPUT_FOLDERS.map(PathBuf::from).into()))
    } else if has_page(files, &SITE_FOLDERS) {
        (None, Server::Static(SITE_FOLDERS.map(PathBuf::from).into()))
    } else {
        return Err(Error::App(format!(
            "there is no app to run: the folder has no {}, no index.html, and no package.json with a `start` or `dev` \
             script. Add one of them",
            manifest::FILE
        )));
    };
    let serves_source = build.is_none() && matches!(server, Server::Static(_));
    let has_tools = !package.dev_dependencies.is_empty() || package.workspaces.is_some();
    let install = (!package.dependencies.is_empty() || has_tools && !serves_source).then(|| install(files).into());
    Ok(Manifest { install, build, services: vec![Service { name: "web".into(), server }] })
}

fn npm_run(script: &str) -> String {
    format!("npm run {script}")
}

fn commands(run: String, dev: Option<String>, may_ignore_port: bool) -> Server {
    Server::Command(Commands { run, dev, may_ignore_port, ..Commands::default() })
}

fn has_page(files: &Files, folders: &[&str]) -> bool {
    folders.iter().any(|folder| files.exists(Path::new(folder).join("index.html")))
}

/// `npm ci` would refuse a lock file that has fallen behind, and throw away what a user has installed.
fn install(files: &Files) -> &'static str {
    const OTHERS: [(&str, &str, &str); 4] = [
        ("pnpm-lock.yaml", "pnpm", "pnpm install"),
        ("yarn.lock", "yarn", "yarn install"),
        ("bun.lock", "bun", "bun install"),
        ("bun.lockb", "bun", "bun install"),
    ];
    let other = OTHERS.iter().find(|(lock, tool, _)| files.exists(lock) && which::which(tool).is_ok());
    match other {
        Some((_, _, command)) if !files.exists("package-lock.json") => command,
        _ => "npm install || npm install --legacy-peer-deps",
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::sandbox::Access;

    /// The build, and the commands for a built app and for development.
    fn infer(package: &str) -> (Option<String>, String, Option<String>) {
        let dir = tempfile::tempdir().unwrap();
        std::fs::write(dir.path().join("package.json"), package).unwrap();
        let manifest = manifest(&Files::open(dir.path(), Access::ReadOnly).unwrap()).unwrap();
        let Server::Command(commands) = manifest.services[0].server.clone() else { panic!("{manifest:?}") };
        (manifest.build, commands.run, commands.dev)
    }

    #[test]
    fn vite_and_next_are_told_their_host_and_port() {
        let (build, run, dev) = infer(r#"{"scripts": {"dev": "tsc && vite --open", "//": ["a comment"]}}"#);
        assert_eq!(build.unwrap(), "npx vite build");
        assert_eq!(run, format!("npx vite preview {VITE_FLAGS}"));
        assert_eq!(dev.unwrap(), format!("npm run dev -- {VITE_FLAGS}"));
        let (build, run, _) =
            infer(r#"{"scripts": {"dev": "next dev", "build": "next build", "start": "next start"}}"#);
        assert_eq!((build.unwrap().as_str(), run), ("npm run build", format!("npm run start -- {NEXT_FLAGS}")));
    }

    #[test]
    fn an_app_with_a_server_of_its_own_is_run_by_its_scripts() {
        let package =
            r#"{"scripts": {"start": "node server.js", "build": "vite build"}, "dependencies": {"vite": "8"}}"#;
        assert_eq!(infer(package), (Some("npm run build".into()), "npm run start".into(), None));
    }
}
