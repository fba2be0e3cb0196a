//! Joins the files of `page/` into the one script that runs before each document's own.
//!
//! They are written as modules so that they can be type-checked. Here they share one function's scope, so imports are
//! dropped and every top-level name must be unique.

use std::sync::LazyLock;

/// What a file needs while it loads comes before it.
const FILES: [&str; 23] = [
    include_str!("page/natives.js"),
    include_str!("page/random.js"),
    include_str!("page/work.js"),
    include_str!("page/clock.js"),
    include_str!("page/sound.js"),
    include_str!("page/audio.js"),
    include_str!("page/settle.js"),
    include_str!("page/dom.js"),
    include_str!("page/roles.js"),
    include_str!("page/names.js"),
    include_str!("page/selector.js"),
    include_str!("page/locate.js"),
    include_str!("page/explain.js"),
    include_str!("page/aim.js"),
    include_str!("page/fields.js"),
    include_str!("page/inspect.js"),
    include_str!("page/snapshot.js"),
    include_str!("page/clues.js"),
    include_str!("page/layout.js"),
    include_str!("page/contrast.js"),
    include_str!("page/sensors.js"),
    include_str!("page/probe.js"),
    include_str!("page/main.js"),
];

/// The name that the script has in stack traces.
pub(super) const NAME: &str = "harness:page";

pub(super) static SCRIPT: LazyLock<String> = LazyLock::new(|| {
    let lines: Vec<&str> = FILES.into_iter().flat_map(code_lines).collect();
    format!("(() => {{\"use strict\";\n{}\n}})();\n//# sourceURL={NAME}", lines.join("\n"))
});

fn code_lines(file: &str) -> impl Iterator<Item = &str> {
    let mut in_import = false;
    file.lines().filter_map(move |line| {
        let is_import = in_import || line.starts_with("import ");
        in_import = is_import && !line.ends_with(';');
        (!is_import).then(|| line.strip_prefix("export ").unwrap_or(line))
    })
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

    #[test]
    fn no_two_files_define_the_same_name() {
        let mut names = HashSet::new();
        for line in SCRIPT.lines() {
            let mut words = line.trim_start_matches("async ").split([' ', '(', ';']);
            if let (Some("function" | "function*" | "const" | "let" | "class"), Some(name)) =
                (words.next(), words.next())
            {
                assert!(name == "{" || names.insert(name), "{name} is defined twice");
            }
        }
        assert!(names.contains("snapshot"));
    }
}
