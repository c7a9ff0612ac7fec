//! The command line: one file for each command.

mod check;
mod clean;
mod compare;
mod destination;
mod exit;
mod explain;
mod export;
mod extract;
mod init;
mod merge;
mod options;
mod order;
mod plan;
mod plugins;
mod report;
mod run;
mod runs;
mod scaffold;
mod status;

use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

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
    Init(init::Init),
    Check(check::Check),
    Plan(plan::Plan),
    #[command(subcommand)]
    Scaffold(scaffold::Scaffold),
    Status(status::Status),
    Explain(explain::Explain),
    Export(export::Export),
    Report(report::Report),
    Compare(compare::Compare),
    Extract(extract::Extract),
    Merge(merge::Merge),
    Runs(runs::Runs),

    Clean(clean::Clean),
    /// Print the JSON Schema of metewand.toml, for editors
    Schema,
    /// Print the script that completes commands in a shell
    Completions {
        shell: clap_complete::Shell,
    },
    #[command(name = crate::slurm::task::COMMAND, hide = true)]
    SlurmTask {
        task: usize,
    },
    #[command(name = crate::program::COMMAND, hide = true)]
    ServeProgram {
        brief: String,
        folder: std::path::PathBuf,
    },
}

#[derive(Subcommand)]
enum Host {
    Run(run::Run),
    Plugins(plugins::Plugins),
}

pub fn main() -> ExitCode {
    let Arguments { command, output } = match Arguments::try_parse() {
        Ok(arguments) => arguments,
        Err(help) if !help.use_stderr() => help.exit(),
        Err(error) => {
            // clap's own printing would repeat a wrong argument unescaped.
            crate::terminal::say(error.render().ansi().to_string().trim_end());
            return ExitCode::from(Exit::WrongUsage as u8);
        }
    };
    let done = match command {
        Command::Run(command) | Command::Host(Host::Run(command)) => command.execute(output),
        Command::Host(Host::Plugins(command)) => command.execute(output),
        Command::Init(command) => command.execute(output),
        Command::Plan(command) => command.execute(output),
        Command::Compare(command) => command.execute(output),
        Command::Extract(command) => command.execute(output),
        Command::Merge(command) => command.execute(output),
        Command::SlurmTask { task } => crate::slurm::task::run(task).map(|()| Exit::Success),
        Command::Report(command) => command.execute(output),
        Command::Runs(command) => command.execute(output),
        Command::Clean(command) => command.execute(output),
        Command::Check(command) => command.execute(output),
        Command::Schema => {
            Output::Json.print(crate::manifest::json_schema, String::new).map(|()| Exit::Success)
        }
        Command::Completions { shell } => completions(shell),
        Command::Scaffold(command) => command.execute(output),
        Command::Status(command) => command.execute(output),
        Command::Explain(command) => command.execute(output),
        Command::ServeProgram { brief, folder } => {
            crate::program::serve(&brief, &folder).map(|()| Exit::Success)
        }
        Command::Export(command) => command.execute(),
    };
    ExitCode::from(done.unwrap_or_else(|error| Exit::report(&error, output)) as u8)
}

fn completions(shell: clap_complete::Shell) -> anyhow::Result<Exit> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Arguments::command(), "metewand", &mut script);
    Output::Text.print(|| (), || String::from_utf8_lossy(&script).into_owned())?;
    Ok(Exit::Success)
}
