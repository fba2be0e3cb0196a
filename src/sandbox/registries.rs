//! Carries the user's registry, proxy, certificate and tool version settings into the sandbox, without their tokens.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::Regex;

use super::environment::Environment;
use super::{Access, Files, Policy};
use crate::config::read_text;

const MISE_FILE: &str = ".config/mise/config.toml";

/// A package manager whose settings are lines of `key = value`, perhaps under `[section]` headings.
#[derive(Debug, Clone, Copy)]
pub enum Tool {
    Npm,
    Pip,
    Uv,
    Cargo,
}

impl Tool {
    /// Whether a variable is one of the settings that we would carry over from a file.
    pub fn allows_variable(name: &str) -> bool {
        let name = name.to_ascii_lowercase().replace('_', "-");
        [("npm-config-", Self::Npm), ("pip-", Self::Pip)]
            .iter()
            .any(|(prefix, tool)| name.strip_prefix(prefix).is_some_and(|key| tool.allows(key)))
    }

    #[rustfmt::skip]
    fn allows(self, key: &str) -> bool {
        let keys: &[&str] = match self {
            Self::Npm if key.starts_with('@') => return key.ends_with(":registry"),
            Self::Npm => &[
                "registry", "proxy", "https-proxy", "noproxy", "ca", "ca[]", "cafile", "strict-ssl", "nodedir",
                "disturl", "omit-lockfile-registry-resolved", "ignore-scripts", "min-release-age", "fetch-timeout",
            ],
            Self::Pip => &[
                "index-url", "extra-index-url", "find-links", "no-index", "trusted-host", "proxy", "cert", "timeout",
                "default-timeout", "retries",
            ],
            Self::Uv => &["index-url", "native-tls", "name", "url", "default", "explicit"],
            Self::Cargo => &["replace-with", "registry", "index", "proxy", "cainfo"],
        };
        keys.contains(&key)
    }

    /// The settings file, relative to a home folder.
    fn file(self) -> &'static str {
        match self {
            Self::Npm => ".npmrc",
            Self::Pip => ".config/pip/pip.conf",
            Self::Uv => ".config/uv/uv.toml",
            Self::Cargo => ".cargo/config.toml",
        }
    }

    fn users_file(self, user: &Environment) -> Option<PathBuf> {
        let (variables, others): (&[&str], &[&str]) = match self {
            Self::Npm => (&["NPM_CONFIG_USERCONFIG", "npm_config_userconfig"], &[]),
            Self::Pip => (&["PIP_CONFIG_FILE"], &["Library/Application Support/pip/pip.conf", ".pip/pip.conf"]),
            Self::Uv => (&["UV_CONFIG_FILE"], &[]),
            Self::Cargo => (&[], &[]),
        };
        let named = variables.iter().filter_map(|name| user.path(name));
        let usual = [self.file()].into_iter().chain(others.iter().copied());
        named.chain(usual.filter_map(|file| Some(user.home()?.join(file)))).find(|file| file.is_file())
    }

    /// The headings and the allowed settings of a file, and the paths that they name.
    fn filter(self, text: &str, named: &mut Vec<PathBuf>) -> String {
        let mut kept = String::new();
        let mut allowed_key = None;
        for line in text.lines() {
            let continues = matches!(self, Self::Pip) && line.starts_with([' ', '\t']);
            let mut value = line;
            if !continues {
                let (key, rest) = line.split_once('=').unwrap_or_default();
                allowed_key = Some(key.trim()).filter(|key| self.allows(&key.replace('_', "-")));
                value = rest;
            }
            if let Some(key) = allowed_key {
                named.extend(paths(value));
                kept += &without_credentials(key, line);
                kept.push('\n');
            } else if line.starts_with('[') {
                kept += line;
                kept.push('\n');
            }
        }
        kept
    }
}

/// Writes the settings where commands will look for them, and returns the paths that they name.
pub fn carry_over(user: &Environment, policy: &Policy) -> Vec<PathBuf> {
    let home = policy.home();
    let mut named = Vec::new();
    for tool in [Tool::Npm, Tool::Pip, Tool::Uv, Tool::Cargo] {
        let Some(text) = tool.users_file(user).and_then(|file| read_text(&file).ok()) else { continue };
        let settings = tool.filter(&text, &mut named);
        match tool {
            Tool::Cargo => place(&policy.cache, "cargo/config.toml", &settings),
            Tool::Npm | Tool::Pip | Tool::Uv => place(&home, tool.file(), &settings),
        }
    }
    // The shims of asdf and mise choose a version by these.
    let users = |file: &str| read_text(&user.home()?.join(file)).ok();
    if let Some(versions) = users(".tool-versions") {
        place(&home, ".tool-versions", &versions);
    }
    if let Some(settings) = users(MISE_FILE) {
        place(&home, MISE_FILE, &tools_table(&settings));
    }
    named
}

/// A command may have put anything in the way, so a file that cannot be written is passed over.
fn place(folder: &Path, file: &str, text: &str) {
    let written = Files::open(folder, Access::ReadWrite).and_then(|files| match files.read(file) {
        Ok(old) if old == text.as_bytes() => Ok(()),
        _ => files.write(file, text),
    });
    written.ok();
}

/// The versions in mise's settings, whose other tables may hold secrets.
fn tools_table(settings: &str) -> String {
    let table = settings.lines().skip_while(|line| line.trim() != "[tools]").skip(1);
    let entries = table.take_while(|line| !line.trim_start().starts_with('['));
    ["[tools]"].into_iter().chain(entries).flat_map(|line| [line, "\n"]).collect()
}

/// The absolute paths in a setting's value.
pub fn paths(value: &str) -> impl Iterator<Item = PathBuf> {
    let whole = value.trim().trim_matches(['"', '\'']);
    let words = (!Path::new(whole).exists()).then(|| whole.split_whitespace());
    words.into_iter().flatten().chain([whole]).map(PathBuf::from).filter(|path| path.is_absolute())
}

/// Takes `user:password@` out of the addresses in a setting, unless it is a proxy's.
pub fn without_credentials(key: &str, text: &str) -> String {
    static USER_INFO: LazyLock<Regex> = LazyLock::new(|| Regex::new("://[^/ ]*@").expect("a valid pattern"));
    if !text.contains('@') || key != "GOPROXY" && key.to_ascii_lowercase().ends_with("proxy") {
        return text.to_owned();
    }
    USER_INFO.replace_all(text, "://").into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn npm_keeps_its_registries_and_loses_its_tokens() {
        let text = "registry=https://me:pw@npm.example/\n//npm.example/:_authToken=abc\n\
                    @corp:registry = https://corp.example\n_auth=abc\ncafile=/certs/ca.pem\nproxy=http://me:pw@proxy";
        let mut named = Vec::new();
        assert_eq!(
            Tool::Npm.filter(text, &mut named),
            "registry=https://npm.example/\n@corp:registry = https://corp.example\ncafile=/certs/ca.pem\n\
             proxy=http://me:pw@proxy\n"
        );
        assert!(named.contains(&PathBuf::from("/certs/ca.pem")));
    }

    #[test]
    fn a_continued_pip_value_follows_its_key() {
        let text = "[global]\nextra-index-url =\n  https://t0ken@a.example/simple\nclient-cert =\n  /keys/me.pem\n";
        assert_eq!(
            Tool::Pip.filter(text, &mut Vec::new()),
            "[global]\nextra-index-url =\n  https://a.example/simple\n"
        );
    }

    #[test]
    fn mise_keeps_only_its_versions() {
        let settings = "[env]\nA = 'x'\n[tools]\nnode = '22'\n[vars]\nB = 'y'";
        assert_eq!(tools_table(settings), "[tools]\nnode = '22'\n");
    }

    #[test]
    fn variables_follow_the_same_list_as_files() {
        assert!(Tool::allows_variable("NPM_CONFIG_REGISTRY") && Tool::allows_variable("PIP_INDEX_URL"));
        assert!(!Tool::allows_variable("npm_config__authToken") && !Tool::allows_variable("PIP_CLIENT_CERT"));
    }
}
