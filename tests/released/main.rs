//! Programs and files as they were at a release. Add to them; never edit them to fit a change.

mod files_0_1;
mod files_0_2;
mod files_0_3;
mod programs_0_1;
mod programs_0_2;
