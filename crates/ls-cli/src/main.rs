//! The `labelshift` command: arguments, files and printing. The mathematics is in the libraries.

mod builtin;
mod chunks;
mod commands;
mod exports;
mod failure;
mod feature_target;
mod fit;
mod flags;
mod help;
mod inputs;
mod outputs;
mod periods;
mod plan;
mod refusals;
mod report;
mod saved;
mod scored_target;
mod shares;
mod target;
mod terminal;

use std::num::NonZeroUsize;
use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

use failure::{Failure, Result};

/// glibc gives each block's memory back to the system and faults it in again, which took a third of
/// the time on large files.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// More threads than any machine has cores would only use up memory.
const MAX_THREADS: usize = 1024;

/// Estimates how the class mix has changed since training, and corrects a classifier for it.
#[derive(Parser)]
#[command(name = "labelshift", version, allow_negative_numbers = true, after_help = help::TASKS)]
struct Cli {
    #[command(subcommand)]
    command: Command,

    /// The seed of everything random [default: 0]
    #[arg(long, global = true, help_heading = "General")]
    seed: Option<u64>,

    /// The number of threads, which changes no result [default: all cores]
    #[arg(long, global = true, help_heading = "General")]
    threads: Option<NonZeroUsize>,
}

#[derive(Subcommand)]
enum Command {
    Demo(commands::demo::Demo),
    Estimate(Box<commands::estimate::Estimate>),
    Correct(Box<commands::correct::Correct>),
    Adapt(Box<commands::adapt::Adapt>),
    Predict(Box<commands::predict::Predict>),
    Pick(Box<commands::pick::Pick>),
    Regress(Box<commands::regress::Regress>),
    Monitor(Box<commands::monitor::Monitor>),
    Eval(Box<commands::eval::Eval>),
}

fn run(cli: &Cli) -> Result<()> {
    if let Some(threads) = cli.threads {
        rayon::ThreadPoolBuilder::new()
            .num_threads(threads.get().min(MAX_THREADS))
            .build_global()?;
    }
    match &cli.command {
        Command::Demo(demo) => demo.run(cli.seed.unwrap_or(0)),
        Command::Correct(correct) => correct.run(),
        Command::Estimate(estimate) => estimate.run(),
        Command::Pick(pick) => pick.run(cli.seed.unwrap_or(0)),
        Command::Regress(regress) => regress.run(),
        Command::Monitor(monitor) => monitor.run(),
        Command::Predict(predict) => predict.run(),
        Command::Eval(eval) => eval.run(cli.seed),
        Command::Adapt(adapt) => adapt.run(cli.seed.unwrap_or(0)),
    }
}

fn parse() -> Result<Cli> {
    Cli::try_parse().map_err(|error| {
        Failure::Usage(refusals::explain(&error, Cli::command()).unwrap_or_else(|| error.exit()))
    })
}

fn main() -> ExitCode {
    let (message, status) = match parse().and_then(|cli| run(&cli)) {
        Ok(()) | Err(Failure::ClosedPipe) => return ExitCode::SUCCESS,
        Err(Failure::Alarm) => return ExitCode::from(3),
        Err(Failure::Data(message)) => (message, 1),
        Err(Failure::Usage(message)) => (message, 2),
    };
    terminal::note("error", message);
    ExitCode::from(status)
}
