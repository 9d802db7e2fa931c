use super::document::Document;
use super::table::{Entry, Table};

pub(super) fn render(document: &Document) -> String {
    let mut parts: Vec<String> = document.tables.iter().map(table).collect();
    if !document.warnings.is_empty() {
        parts.push(format!(
            "## Warnings\n\n{}",
            document
                .warnings
                .iter()
                .map(|warning| format!("- {}\n", escape(warning)))
                .collect::<String>()
        ));
    }
    let settings: String = document
        .record
        .iter()
        .map(|(key, value)| format!("- {}: {}\n", escape(key), escape(value)))
        .collect();
    format!("# Experiment\n\n{}\n## Settings\n\n{settings}", parts.join("\n"))
}

fn table(table: &Table) -> String {
    let line = |cells: Vec<String>| format!("| {} |\n", cells.join(" | "));
    let entry = |entry: &Entry| {
        if entry.is_bold { format!("**{}**", escape(&entry.text)) } else { escape(&entry.text) }
    };
    let mut text = format!("## {}\n\n{}\n\n", table.title, table.caption);
    text += &line(table.header.iter().map(|name| escape(name)).collect());
    text += &line(
        (0..table.header.len())
            .map(|column| if column == 0 { "---" } else { "--:" }.to_owned())
            .collect(),
    );
    text.extend(table.rows.iter().map(|(name, entries)| {
        line([escape(name)].into_iter().chain(entries.iter().map(entry)).collect())
    }));
    text
}

fn escape(text: &str) -> String {
    let escaped = |c: char| match c {
        '<' => "&lt;".to_owned(),
        '&' => "&amp;".to_owned(),
        '\\' | '`' | '*' | '_' | '[' | ']' | '|' | '>' | '#' | '~' | '$' | '!' => format!("\\{c}"),
        _ if c.is_control() => " ".to_owned(),
        _ => c.to_string(),
    };
    text.chars().map(escaped).collect()
}
