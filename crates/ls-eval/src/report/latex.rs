use super::document::Document;
use super::table::{Entry, Table};

pub(super) fn render(document: &Document) -> String {
    document.tables.iter().map(table).collect::<Vec<_>>().join("\n")
}

fn table(table: &Table) -> String {
    let line = |cells: Vec<String>| format!("    {} \\\\\n", cells.join(" & "));
    let entry = |entry: &Entry| {
        if entry.is_bold {
            format!("\\textbf{{{}}}", escape(&entry.text))
        } else {
            escape(&entry.text)
        }
    };
    let rows: String = table
        .rows
        .iter()
        .map(|(name, entries)| {
            line([escape(name)].into_iter().chain(entries.iter().map(entry)).collect())
        })
        .collect();
    format!(
        "\\begin{{table}}\n  \\centering\n  \\caption{{{}. {}}}\n  \\begin{{tabular}}{{l{}}}\n    \\toprule\n{}    \\midrule\n{rows}    \\bottomrule\n  \\end{{tabular}}\n\\end{{table}}\n",
        escape(&table.title),
        escape(&table.caption),
        "r".repeat(table.header.len() - 1),
        line(table.header.iter().map(|name| escape(name)).collect()),
    )
}

fn escape(text: &str) -> String {
    let escaped = |c: char| match c {
        '&' | '%' | '$' | '#' | '_' | '{' | '}' => format!("\\{c}"),
        // At the start of a row, these would be read as an option of the line break before it.
        '[' | ']' | '*' => format!("{{{c}}}"),
        '\\' => "\\textbackslash{}".to_owned(),
        '~' => "\\textasciitilde{}".to_owned(),
        '^' => "\\textasciicircum{}".to_owned(),
        '<' => "\\textless{}".to_owned(),
        '>' => "\\textgreater{}".to_owned(),
        '|' => "\\textbar{}".to_owned(),
        '±' => "$\\pm$".to_owned(),
        _ if c.is_control() => " ".to_owned(),
        _ => c.to_string(),
    };
    text.chars().map(escaped).collect()
}
