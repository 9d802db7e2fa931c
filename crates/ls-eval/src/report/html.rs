use ls_render::{Table, html, list, page};

use super::document::Document;
use super::figures;
use crate::results::Results;

const TITLE: &str = "Label-shift experiment";

pub(super) fn render(document: &Document, results: &Results) -> String {
    let mut body = format!("<h1>{TITLE}</h1>\n");
    body.extend(document.tables.iter().map(Table::html));
    for (name, series) in results.datasets() {
        body.extend(figures::render(results, &series).map(|svg| {
            format!(
                "<figure>\n<h2>{}</h2>\n{svg}<figcaption>{}</figcaption>\n</figure>\n",
                html(name),
                figures::CAPTION
            )
        }));
    }
    body.extend(document.lists().map(|(title, items)| list(title, items)));
    page(TITLE, &body)
}
