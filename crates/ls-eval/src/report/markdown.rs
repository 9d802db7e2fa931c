use ls_render::{Table, markdown};

use super::document::Document;

pub(super) fn render(document: &Document) -> String {
    let mut parts = Vec::from_iter(document.tables.iter().map(Table::markdown));
    for (title, items) in document.lists().into_iter().filter(|(_, items)| !items.is_empty()) {
        let items: String = items.iter().map(|item| format!("- {}\n", markdown(item))).collect();
        parts.push(format!("## {title}\n\n{items}"));
    }
    format!("# Experiment\n\n{}", parts.join("\n"))
}
