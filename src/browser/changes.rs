//! What has changed on the page since some moment, in a few lines.

use similar::{ChangeTag, TextDiff};

use super::call::{Depth, Op};
use super::{Result, Session};
use crate::domain::excerpt;

/// The most bytes of an outline that are compared.
const OUTLINE_LIMIT: usize = 32 * 1024;
const MOST_CHANGES: usize = 12;
const MOST_SIGNS: usize = 5;
/// The roles that tell what a new page or view is.
const SIGNS: [&str; 4] = ["heading ", "dialog", "alert", "status"];

/// The page at one moment, to compare a later one with.
#[derive(Clone, Debug)]
pub struct Mark {
    url: String,
    /// Its lines have no indentation, which a new wrapper would change throughout.
    outline: String,
}

impl Mark {
    fn new(url: String, outline: &str) -> Self {
        let outline = outline.replace(" [focused]", "").replace(", focused]", "]");
        Self { url, outline: outline.lines().flat_map(|line| [line.trim(), "\n"]).collect() }
    }

    fn changes_to(&self, now: &Self) -> String {
        let diff = TextDiff::from_lines(&self.outline, &now.outline);
        let changes: Vec<_> = diff.iter_all_changes().filter(|change| change.tag() != ChangeTag::Equal).collect();
        let moved = (self.url != now.url).then(|| format!("the address is now {}", excerpt::start(&now.url, 200)));
        let is_long = changes.len() > MOST_CHANGES;
        let lines: Vec<String> = if is_long && (moved.is_some() || diff.ratio() < 0.5) {
            let added = changes.iter().filter(|change| change.tag() == ChangeTag::Insert);
            let added: Vec<_> = added.map(|change| change.value().trim()).collect();
            summary(changes.len() - added.len(), &added)
        } else {
            let shown = changes.iter().take(MOST_CHANGES);
            let more = is_long.then(|| format!("and {} more lines", changes.len() - MOST_CHANGES));
            shown.map(|change| format!("{} {}", change.tag(), change.value().trim())).chain(more).collect()
        };
        moved.into_iter().chain(lines).collect::<Vec<_>>().join("\n")
    }
}

/// Names a page that was replaced by its new headings, dialogs and alerts, or else by its first new lines.
fn summary(gone: usize, added: &[&str]) -> Vec<String> {
    let is_sign = |line: &&str| {
        // A short group is on one line, as in `card: heading "Desk" h3, button "Buy"`.
        line.splitn(2, ": ").any(|part| SIGNS.iter().any(|role| part.starts_with(role)))
    };
    let signs: Vec<_> = added.iter().copied().filter(is_sign).collect();
    let shown = if signs.is_empty() { added } else { &signs };
    let lead = format!("much of the page changed: {gone} lines went and {} came", added.len());
    let shown = shown.iter().take(MOST_SIGNS).map(|line| format!("+ {}", excerpt::start(line, 120)));
    [lead].into_iter().chain(shown).collect()
}

impl Session {
    /// Remembers what the page shows.
    pub fn mark(&mut self) -> Result<Mark> {
        self.prepare(None, Depth::Action)?;
        let outline: String = self.call(&Op::Snapshot { steps: None, limit: OUTLINE_LIMIT, inert: true })?;
        Ok(Mark::new(self.tab(|tab| tab.url.clone())?, &outline))
    }

    /// The lines of the outline that have come (`+`) and gone (`-`) since a mark, or a summary if the page was
    /// replaced. Empty if nothing has changed.
    pub fn changes_since(&mut self, mark: &Mark) -> Result<String> {
        Ok(mark.changes_to(&self.mark()?))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn page(url: &str, head: &str, word: &str) -> Mark {
        let rows: String = (0..20).map(|row| format!("\n  row: \"{word} {row}\"")).collect();
        Mark::new(url.into(), &format!("{head}{rows}"))
    }

    #[test]
    fn a_page_that_was_replaced_is_named_by_its_address_and_headings() {
        let shop = page("/", "heading \"Shop\" h1", "Desk");
        let cart = page("/cart", "link \"Back\"\nmain\n  heading \"Cart\" h1\n  alert: \"Sold out\"", "Lamp");
        let signs = "much of the page changed: 21 lines went and 24 came\n+ heading \"Cart\" h1\n+ alert: \"Sold out\"";
        assert_eq!(shop.changes_to(&cart), format!("the address is now /cart\n{signs}"));
        assert_eq!(shop.changes_to(&Mark { url: "/".into(), ..cart }), signs);
        assert!(shop.changes_to(&page("/", "table", "Lamp")).ends_with("+ row: \"Lamp 3\""));
    }

    #[test]
    fn a_small_change_is_given_line_by_line_at_any_address() {
        let (before, after) = (page("/", "\"2 left\"", "Desk"), page("/#done", "\"1 left\"", "Desk"));
        assert_eq!(before.changes_to(&after), "the address is now /#done\n- \"2 left\"\n+ \"1 left\"");
    }
}
