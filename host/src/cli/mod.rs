//! The command line: one file for each command.

mod exit;
mod explain;
mod export;
mod options;
mod plugins;
mod run;
mod scaffold;
mod status;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

use exit::Exit;
use options::Output;

/// A benchmark runner for people who compare algorithms.
#[derive(Parser)]
#[command(name = "metewand", version)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
    /// What to print on standard output
    #[arg(long, global = true, value_enum, default_value_t)]
    output: Output,
}

#[derive(Subcommand)]
enum Command {
    /// Run a benchmark, or list its plugins
    #[command(subcommand)]
    Host(Host),
    /// The same as `host run`
    Run(run::Run),
    #[command(subcommand)]
    Scaffold(scaffold::Scaffold),
    Status(status::Status),
    Explain(explain::Explain),
    Export(export::Export),
}

#[derive(Subcommand)]
enum Host {
    Run(run::Run),
    Plugins(plugins::Plugins),
}

pub fn main() -> ExitCode {
    let Arguments { command, output } = Arguments::parse();
    let done = match command {
        Command::Run(command) | Command::Host(Host::Run(command)) => command.execute(output),
        Command::Host(Host::Plugins(command)) => command.execute(output),
        Command::Scaffold(command) => command.execute(output),
        Command::Status(command) => command.execute(output),
        Command::Explain(command) => command.execute(output),
        Command::Export(command) => command.execute(),
    };
    ExitCode::from(done.unwrap_or_else(|error| Exit::report(&error, output)) as u8)
}
