use ls_store::escape;

use super::document::Document;
use super::figures;
use super::table::{Entry, Table};
use crate::results::Results;

const STYLE: &str = "
body { font: 15px/1.45 Georgia, 'Times New Roman', serif; color: #1a1a1a; max-width: 1040px; margin: 2.5em auto; padding: 0 1em }
h1 { font-size: 1.7em } h2 { font-size: 1.2em; margin: 1.8em 0 .2em }
p, figcaption { color: #444; margin: .2em 0 .7em }
.wide { overflow-x: auto }
table { border-collapse: collapse; border-block: 2px solid; font: 12.5px/1.3 Helvetica, Arial, sans-serif; font-variant-numeric: tabular-nums }
th, td { padding: .35em .7em; text-align: right } td { white-space: nowrap }
thead th { border-bottom: 1px solid } th:first-child { text-align: left } tbody th { font-weight: normal }
figure { margin: 0; break-inside: avoid } svg { width: 100%; height: auto }
li { overflow-wrap: anywhere }
";

pub(super) fn render(document: &Document, results: &Results) -> String {
    let mut body: String = document.tables.iter().map(table).collect();
    for (name, series) in results.datasets() {
        body.extend(figures::render(results, &series).map(|svg| {
            format!(
                "<figure>\n<h2>{}</h2>\n{svg}\n<figcaption>{}</figcaption>\n</figure>\n",
                escape(name),
                figures::CAPTION
            )
        }));
    }
    let settings = document.record.iter().map(|(key, value)| format!("{key}: {value}")).collect();
    for (title, items) in [("Warnings", &document.warnings), ("Settings", &settings)] {
        if !items.is_empty() {
            body += &format!(
                "<h2>{title}</h2>\n<ul>\n{}</ul>\n",
                items.iter().map(|item| format!("<li>{}</li>\n", escape(item))).collect::<String>()
            );
        }
    }
    format!(
        "<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n<meta name=\"viewport\" content=\"width=device-width\">\n\
         <title>Label-shift experiment</title>\n<style>{STYLE}</style>\n<h1>Label-shift experiment</h1>\n{body}</html>\n"
    )
}

fn table(table: &Table) -> String {
    let entry = |entry: &Entry| match entry.is_bold {
        true => format!("<td><b>{}</b></td>", escape(&entry.text)),
        false => format!("<td>{}</td>", escape(&entry.text)),
    };
    let header: String =
        table.header.iter().map(|name| format!("<th>{}</th>", escape(name))).collect();
    let row = |(name, entries): &(String, Vec<Entry>)| {
        format!(
            "<tr><th>{}</th>{}</tr>\n",
            escape(name),
            entries.iter().map(entry).collect::<String>()
        )
    };
    format!(
        "<h2>{}</h2>\n<p>{}</p>\n<div class=\"wide\"><table>\n<thead><tr>{header}</tr></thead>\n<tbody>\n{}</tbody>\n</table></div>\n",
        escape(&table.title),
        escape(&table.caption),
        table.rows.iter().map(row).collect::<String>()
    )
}
