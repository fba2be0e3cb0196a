//! Turns a view into a profile for macOS's `sandbox-exec`.

use super::view::{Reach, View};

/// The words that go before the shell's. Paths travel as parameters, so no name can change the profile.
pub fn wrapper(view: &View) -> Vec<String> {
    let mut profile = include_str!("seatbelt.sb").to_owned();
    let mut words = vec!["/usr/bin/sandbox-exec".to_owned()];
    let (read, write) = ("file-read* file-map-executable", "file-write* network-bind network-inbound network-outbound");
    for (index, (path, reach)) in view.rules.iter().enumerate() {
        words.extend(["-D".to_owned(), format!("P{index}={}", path.display())]);
        let verdicts = match reach {
            Reach::Hidden => ["deny", "deny"],
            Reach::Read => ["allow", "deny"],
            Reach::Write => ["allow", "allow"],
        };
        for (verdict, operations) in verdicts.into_iter().zip([read, write]) {
            profile += &format!("({verdict} {operations} (subpath (param \"P{index}\")))\n");
        }
    }
    // Resolving a path looks at every folder above it, hidden ones too.
    profile += "(allow file-read-metadata)\n";
    words.extend(["-p".to_owned(), profile, "--".to_owned()]);
    words
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_inner_rule_comes_last_and_no_path_enters_the_profile() {
        let rules = [("/a\")/.git".into(), Reach::Read), ("/a\")".into(), Reach::Write)];
        let words = wrapper(&View { rules: rules.into(), ..View::default() });
        assert_eq!(words[1..5], ["-D", "P0=/a\")", "-D", "P1=/a\")/.git"]);
        let last = words[6].lines().nth_back(1).unwrap();
        assert!(last.starts_with("(deny file-write*") && last.contains("\"P1\""), "{last}");
        assert!(!words[6].contains("/a\""));
    }
}
