//! The command as users run it, on files in a temporary folder.

mod advice;
mod clusters;
mod commands;
mod containers;
mod decisions;
mod drift;
mod experiments;
mod forms;
mod judges;
mod labels;
mod layouts;
mod manual;
mod meanings;
mod monitor;
mod new_classes;
mod one_answer;
mod pairs;
mod privacy;
mod real_data;
mod safety;
mod serving;
mod shared_rules;
mod support;
mod times;
mod weights;
mod wide_tables;
