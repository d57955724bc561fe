//! A comment for a pull request, in GitHub's flavour of Markdown.

use std::slice;

use super::Style;
use super::tables::{self, Cell, Medium, Room, Table, shown};
use crate::analysis::{Report, words};

/// Marks the text as ours, also for a bot that looks for its earlier comment.
const OPENING: &str = "<!-- tamis report -->";

const ROWS: usize = 20;
/// GitHub refuses a comment of more than 65,536 characters.
const MAX_BYTES: usize = 60_000;

pub fn render(report: &Report, style: Style) -> String {
    super::fitted(style.top.unwrap_or(ROWS), MAX_BYTES, |rows| {
        let mut comment = Comment(format!("{OPENING}\n"));
        comment.report(report, Room { medium: Medium::Comment, rows }, style.examples);
        comment.0
    })
}

struct Comment(String);

impl Comment {
    fn report(&mut self, report: &Report, room: Room, examples: bool) {
        let compared = &report.comparisons[..report.comparisons.len().min(room.rows.div_ceil(4))];
        match compared {
            [] => self.block("### ", &report.headline()),
            _ => compared.iter().for_each(|comparison| self.block("### ", &comparison.summary)),
        }
        self.block("", &super::caveat(report));
        report.warnings().iter().for_each(|warning| self.block("> [!WARNING]\n> ", warning));
        report.gates.iter().for_each(|gate| self.0 += &format!("\n**{}**\n", sentence(&gate.sentence())));
        for note in compared.iter().flat_map(|comparison| comparison.notes.clone()).chain(report.notes()) {
            self.block("- ", &note);
        }

        self.tables(tables::of_audit(report, room, examples));
        if compared.len() < report.comparisons.len() {
            self.tables(tables::candidates(&report.comparisons, room));
        }
        for comparison in compared {
            self.0 += &format!("\n### From {} to {}\n", code(&comparison.baseline), code(&comparison.candidate));
            self.tables(tables::of_comparisons(report, slice::from_ref(comparison), room));
        }
        room.cap("first", compared.len(), report.comparisons.len()).iter().for_each(|cap| self.block("", cap));
        self.0 += &format!("\n<sub>{}</sub>\n", sentence(&report.source_sentence()));
    }

    fn block(&mut self, marker: &str, text: &str) {
        // Items with a blank line between them would make a loose list.
        let follows_item = marker == "- " && self.0.lines().next_back().is_some_and(|line| line.starts_with(marker));
        self.0 += &format!("{}{marker}{}\n", if follows_item { "" } else { "\n" }, sentence(text));
    }

    fn tables<'a>(&mut self, tables: impl IntoIterator<Item = Table<'a>>) {
        for table in tables {
            self.block("#### ", table.title);
            self.0.push('\n');
            let columns = || table.columns.iter();
            self.line(columns().map(|column| prose(&column.name)));
            self.line(columns().map(|column| if column.is_numeric() { "--:" } else { "---" }.into()));
            for row in 0..table.rows {
                self.line(columns().map(|column| cell(&column.cells[row])));
            }
            table.cap.iter().for_each(|cap| self.block("", cap));
            table.legend().iter().for_each(|legend| self.0 += &format!("\n<sub>{}</sub>\n", sentence(legend)));
        }
    }

    fn line(&mut self, cells: impl Iterator<Item = String>) {
        self.0 += &format!("| {} |\n", cells.collect::<Vec<_>>().join(" | "));
    }
}

fn cell(cell: &Cell<'_>) -> String {
    match (cell, cell.note()) {
        (Cell::Name(_) | Cell::Place(_), _) => code(&cell.words()),
        (Cell::Excerpt(excerpt), _) => {
            let [before, marked, after] = [&excerpt.before, &excerpt.marked, &excerpt.after].map(|part| prose(part));
            format!("<code>{before}<ins>{marked}</ins>{after}</code>")
        }
        (_, Some(note)) => format!("{} ({note})", cell.words()),
        (Cell::Text(text), _) => sentence(text),
        _ => prose(&cell.words()),
    }
}

/// Prose, with what it puts in backticks set as code.
fn sentence(text: &str) -> String {
    words::parts(&shown(text, 1000)).map(|(part, is_quoted)| if is_quoted { code(part) } else { prose(part) }).collect()
}

fn code(text: &str) -> String {
    let name = shown(text, 120);
    // Renderers disagree on what these do in a code span in a table.
    if name.is_empty() || name.contains(['`', '|', '\\', '<']) {
        format!("<code>{}</code>", prose(&name))
    } else {
        format!("`{name}`")
    }
}

/// Text that stays text: no markup, no link, and no mention of a user or an issue.
fn prose(text: &str) -> String {
    let text = shown(text, 1000);
    let mut escaped = String::with_capacity(text.len());
    for (at, c) in text.char_indices() {
        let (before, after) = (&text[..at], &text[at + c.len_utf8()..]);
        let inside_word = || before.ends_with(char::is_alphanumeric) && after.starts_with(char::is_alphanumeric);
        match c {
            '<' => escaped.push_str("&lt;"),
            '&' => escaped.push_str("&amp;"),
            '|' => escaped.push_str("&#124;"),
            // GitHub looks for these after escapes are read, so only a zero-width space stops it.
            '@' | '#' => escaped.extend(['\\', c].into_iter().chain("&#8203;".chars())),
            '_' if inside_word() => escaped.push(c),
            '\\' | '`' | '*' | '_' | '~' | '[' | ']' | '$' | '>' => escaped.extend(['\\', c]),
            ':' if after.starts_with("//") => escaped.push_str("\\:"),
            '.' if before.ends_with("www") => escaped.push_str("\\."),
            _ => escaped.push(c),
        }
    }
    escaped
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn log_text_stays_text() {
        assert_eq!(prose("code_fence in 2 (4.0%)."), "code_fence in 2 (4.0%).");
        assert_eq!(prose("<b> *a* [x](http://y)\n@z"), r"&lt;b\> \*a\* \[x\](http\://y)\\n\@&#8203;z");
        assert_eq!(code("$.lines[*].price"), "`$.lines[*].price`");
        assert_eq!(code("a|`b"), r"<code>a&#124;\`b</code>");
    }
}
