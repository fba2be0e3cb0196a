//! Finds a Chromium-based browser on this machine.

use std::path::{Path, PathBuf};

use chromiumoxide::detection::{DetectionOptions, default_executable};

use super::{Error, Result};

/// The headless shell starts and opens pages nearly three times as fast as a full browser.
const SHELLS: [&str; 2] = ["chromium-headless-shell", "chrome-headless-shell"];

/// The browser at `explicit`, or else the best one installed: the headless shell, Chrome, Chromium or Edge.
pub fn find(explicit: Option<&Path>) -> Result<PathBuf> {
    if let Some(path) = explicit {
        let problem =
            || format!("{} is not a program that can be run; check --chrome or HARNESS_CHROME", path.display());
        return which::which(path).map_err(|_| Error::browser(problem()));
    }
    let on_path = |name: &str| which::which(name).ok();
    // Detection can answer with an installation's folder instead of its program.
    let detected = || default_executable(DetectionOptions::default()).ok().filter(|path| path.is_file());
    SHELLS
        .into_iter()
        .find_map(on_path)
        .or_else(detected)
        .or_else(|| ["google-chrome", "/opt/google/chrome/chrome"].into_iter().find_map(on_path))
        .ok_or_else(|| {
            let release = std::fs::read_to_string("/etc/os-release").unwrap_or_default();
            let command = install_command(std::env::consts::OS, &release);
            Error::browser(format!("no Chrome, Chromium or Edge was found. Run `{command}`, or name one with --chrome"))
        })
}

fn install_command(os: &str, os_release: &str) -> &'static str {
    let is = |name: &str| os_release.lines().any(|line| line.starts_with("ID") && line.contains(name));
    match os {
        "macos" => "brew install --cask google-chrome",
        _ if is("ubuntu") => "npx playwright install chrome",
        _ if is("fedora") => "sudo dnf install chromium",
        _ if is("arch") => "sudo pacman -S chromium",
        _ if is("alpine") => "sudo apk add chromium",
        _ if is("suse") => "sudo zypper install chromium",
        _ => "sudo apt install chromium-headless-shell",
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_install_command_fits_the_system() {
        assert!(install_command("macos", "").starts_with("brew"));
        assert!(install_command("linux", "ID=debian").contains("apt"));
        assert!(install_command("linux", "ID=rocky\nID_LIKE=\"rhel fedora\"").contains("dnf"));
    }

    #[test]
    fn a_named_browser_that_is_missing_is_not_replaced_by_another() {
        assert!(find(Some(Path::new("/no/such/chrome"))).unwrap_err().message.contains("--chrome"));
    }
}
