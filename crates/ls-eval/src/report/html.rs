use ls_render::{Table, html, list, page};

use super::document::Document;
use super::figures;
use crate::results::Results;

const TITLE: &str = "Label-shift experiment";

pub(super) fn render(document: &Document, results: &Results) -> String {
    let mut body = format!("<h1>{TITLE}</h1>\n");
    body.extend(document.tables.iter().map(Table::html));
    let figure =
        |title: &str, svg: String| format!("<figure>\n<h2>{}</h2>\n{svg}</figure>\n", html(title));
    body.extend(figures::ranks(results).map(|diagram| figure("Ranks", diagram.html())));
    for (name, series) in results.datasets() {
        let plots = Some(figures::plots(results, &series)).filter(|plots| !plots.is_empty());
        body.extend(plots.map(|plots| figure(name, figures::figure(results, plots).html())));
    }
    body.extend(document.lists().map(|(title, items)| list(title, items)));
    page(TITLE, &body)
}
