#![doc = include_str!("../README.md")]

mod alarm;
mod anchor;
mod chart;
mod clock;
mod delivery;
mod doubts;
mod engine;
mod error;
mod fit;
mod intake;
mod ledger;
mod migrations;
mod moment;
mod monitor;
mod moves;
mod page;
mod record;
mod settings;
mod state;
mod state_file;
mod tally;
mod tracker;
mod update;
mod watch;

pub use alarm::{Alarm, AlarmKind};
pub use clock::periods_of;
pub use error::{Error, Result};
pub use ls_analyze as analyze;
pub use monitor::{Monitor, Visit};
pub use settings::{DateOrder, Every, Settings};
pub use state_file::StateFile;
pub use update::{Correcting, Period, Update};
