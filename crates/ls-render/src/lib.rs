#![doc = include_str!("../README.md")]

mod axis;
mod chart;
mod figure;
mod image;
mod page;
mod ranks;
mod svg;
mod table;
mod text;

pub use axis::Axis;
pub use chart::{Chart, Mark};
pub use figure::Figure;
pub use page::{list, page};
pub use ranks::RankDiagram;
pub use table::{Entry, Table};
pub use text::{html, latex, markdown};
