//! The variables that a command gets: those of the user's on an allow-list, and our own for homes and caches.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use super::Policy;
use super::registries::{self, Tool};

#[rustfmt::skip]
const PLAIN: &[&str] = &[
    "LANG", "LANGUAGE", "LC_ALL", "LC_CTYPE", "LC_COLLATE", "TZ", "USER", "LOGNAME",
    // A proxy's password stays in its address, since nothing could be fetched without it.
    "HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "http_proxy", "https_proxy", "all_proxy",
    "NODE_USE_ENV_PROXY", "NODE_USE_SYSTEM_CA", "UV_NATIVE_TLS", "COREPACK_INTEGRITY_KEYS", "COREPACK_ENABLE_AUTO_PIN",
    "PYENV_VERSION", "RBENV_VERSION", "NODENV_VERSION", "RUSTUP_TOOLCHAIN", "DEVELOPER_DIR", "SDKROOT",
    "GONOSUMDB", "GOSUMDB", "GOPRIVATE", "GOTOOLCHAIN",
];

#[rustfmt::skip]
const REGISTRIES: &[&str] = &[
    "COREPACK_NPM_REGISTRY", "YARN_REGISTRY", "YARN_NPM_REGISTRY_SERVER", "BUN_CONFIG_REGISTRY", "NODEJS_ORG_MIRROR",
    "UV_INDEX", "UV_INDEX_URL", "UV_DEFAULT_INDEX", "UV_EXTRA_INDEX_URL", "UV_PYTHON_INSTALL_MIRROR", "GOPROXY",
];

#[rustfmt::skip]
const PATHS: &[&str] = &[
    "SSL_CERT_FILE", "SSL_CERT_DIR", "NODE_EXTRA_CA_CERTS", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "GIT_SSL_CAINFO",
    "NIX_SSL_CERT_FILE", "CARGO_HTTP_CAINFO", "DENO_CERT", "JAVA_HOME", "GOROOT",
];

/// Each tool's variable, and its folder in our cache.
#[rustfmt::skip]
const CACHES: &[(&str, &str)] = &[
    ("XDG_CACHE_HOME", "xdg"), ("npm_config_cache", "npm"), ("PIP_CACHE_DIR", "pip"), ("UV_CACHE_DIR", "uv"),
    ("PNPM_HOME", "pnpm"), ("YARN_GLOBAL_FOLDER", "yarn"), ("BUN_INSTALL_CACHE_DIR", "bun"), ("CARGO_HOME", "cargo"),
    ("GOMODCACHE", "go"),
];

/// Nobody is there to answer a question or see a colour, and a service's log must not wait in a buffer.
#[rustfmt::skip]
const UNATTENDED: &[(&str, &str)] = &[
    ("TERM", "dumb"), ("NO_COLOR", "1"), ("PAGER", "cat"), ("GIT_TERMINAL_PROMPT", "0"), ("BROWSER", "none"),
    ("PYTHONUNBUFFERED", "1"), ("PIP_NO_INPUT", "1"), ("PIP_DISABLE_PIP_VERSION_CHECK", "1"),
    ("npm_config_yes", "true"), ("npm_config_fund", "false"), ("npm_config_audit", "false"),
    ("npm_config_update_notifier", "false"), ("COREPACK_ENABLE_DOWNLOAD_PROMPT", "0"), ("DO_NOT_TRACK", "1"),
];

/// A version manager that finds its folder through a variable, or else under the home folder.
pub struct ToolchainHome {
    variable: &'static str,
    default: &'static str,
}

/// These get their variable, since commands have another home folder.
pub const TOOLCHAIN_HOMES: &[ToolchainHome] = &[
    ToolchainHome { variable: "NVM_DIR", default: ".nvm" },
    ToolchainHome { variable: "VOLTA_HOME", default: ".volta" },
    ToolchainHome { variable: "PYENV_ROOT", default: ".pyenv" },
    ToolchainHome { variable: "RBENV_ROOT", default: ".rbenv" },
    ToolchainHome { variable: "NODENV_ROOT", default: ".nodenv" },
    ToolchainHome { variable: "RUSTUP_HOME", default: ".rustup" },
    ToolchainHome { variable: "ASDF_DATA_DIR", default: ".asdf" },
    ToolchainHome { variable: "MISE_DATA_DIR", default: ".local/share/mise" },
    ToolchainHome { variable: "UV_PYTHON_INSTALL_DIR", default: ".local/share/uv/python" },
];

/// Variables by name. Those that are not UTF-8 are left out.
#[derive(Clone, Default, serde::Serialize, serde::Deserialize)]
pub struct Environment(pub BTreeMap<String, String>);

impl FromIterator<(OsString, OsString)> for Environment {
    fn from_iter<I: IntoIterator<Item = (OsString, OsString)>>(variables: I) -> Self {
        let text = |(name, value): (OsString, OsString)| Some((name.into_string().ok()?, value.into_string().ok()?));
        Self(variables.into_iter().filter_map(text).collect())
    }
}

/// Shows only the names, since the user's values hold keys.
impl std::fmt::Debug for Environment {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_list().entries(self.0.keys()).finish()
    }
}

impl Environment {
    /// The value of a variable that names an absolute path.
    pub fn path(&self, name: &str) -> Option<PathBuf> {
        self.0.get(name).map(PathBuf::from).filter(|path| path.is_absolute())
    }

    pub fn home(&self) -> Option<PathBuf> {
        self.path("HOME")
    }

    pub fn toolchain_home(&self, tool: &ToolchainHome) -> Option<PathBuf> {
        self.path(tool.variable).or_else(|| Some(self.home()?.join(tool.default))).filter(|path| path.exists())
    }

    /// The absolute folders in `PATH`.
    pub fn search_path(&self) -> impl Iterator<Item = PathBuf> {
        let path = self.0.get("PATH").map_or("/usr/local/bin:/usr/bin:/bin", String::as_str);
        std::env::split_paths(path).filter(|folder| folder.is_absolute())
    }

    /// The certificates and folders that the variables we pass on name.
    pub fn named_paths(&self) -> impl Iterator<Item = PathBuf> {
        let of_tools = self.0.iter().filter(|(name, _)| Tool::allows_variable(name));
        PATHS.iter().filter_map(|name| self.path(name)).chain(of_tools.flat_map(|(_, value)| registries::paths(value)))
    }

    /// The environment of this user's commands.
    pub fn scrubbed(&self, policy: &Policy) -> Self {
        let mut inside = Self::default();
        for (name, value) in &self.0 {
            if PLAIN.contains(&name.as_str()) || PATHS.contains(&name.as_str()) {
                inside.set(name, value);
            } else if REGISTRIES.contains(&name.as_str()) || Tool::allows_variable(name) {
                inside.set(name, registries::without_credentials(name, value));
            }
        }
        for (name, value) in UNATTENDED {
            inside.set(name, *value);
        }
        for tool in TOOLCHAIN_HOMES {
            if let Some(folder) = self.toolchain_home(tool) {
                inside.set_path(tool.variable, &folder);
            }
        }
        for (name, folder) in CACHES {
            inside.set_path(name, &policy.cache.join(folder));
        }
        inside.set_path("HOME", &policy.home());
        inside.set_path("TMPDIR", &policy.tmp());
        let folders: Vec<String> = self.search_path().map(|folder| folder.display().to_string()).collect();
        inside.set("PATH", folders.join(":"));

        // The app's services talk to each other on loopback, which a proxy cannot reach.
        let direct = self.0.get("no_proxy").or(self.0.get("NO_PROXY")).filter(|hosts| !hosts.is_empty());
        let direct = match direct.map(String::as_str) {
            Some("*") => "*".into(),
            Some(hosts) => format!("{hosts},localhost,127.0.0.1"),
            None => "localhost,127.0.0.1".to_owned(),
        };
        inside.set("NO_PROXY", &direct);
        inside.set("no_proxy", direct);
        inside
    }

    pub fn set(&mut self, name: &str, value: impl Into<String>) {
        self.0.insert(name.to_owned(), value.into());
    }

    fn set_path(&mut self, name: &str, path: &Path) {
        self.set(name, path.display().to_string());
    }
}
