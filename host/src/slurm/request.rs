//! What a benchmark asks of Slurm, from its manifest and the caller's `SBATCH_*` variables.

use std::collections::BTreeMap;

use super::options;
use crate::manifest::{Benchmark, Key, Mistake};

/// For the host, the evaluator and the idle workers, beside the implementations' own limit.
const HEADROOM_MIB: u64 = 1024;

pub struct Request {
    /// The arguments for `sbatch`.
    pub arguments: Vec<String>,
    /// The options that the user chose, by their full names.
    chosen: BTreeMap<String, String>,
}

impl Request {
    pub fn new(benchmark: &Benchmark) -> Self {
        let (slurm, jobs) = (&benchmark.slurm, benchmark.jobs);
        let written = options::of_words(&slurm.sbatch).into_iter().map(|(_, setting)| setting);
        let written: Vec<_> = written.collect();
        let keys =
            [("partition", &slurm.partition), ("account", &slurm.account), ("time", &slurm.time)];
        let keys =
            keys.into_iter().filter_map(|(name, value)| Some((name.to_owned(), value.clone()?)));

        let limits = benchmark.implementations.iter().map(|it| it.settings.memory);
        let memory = limits.collect::<Option<Vec<_>>>().and_then(|limits| limits.into_iter().max());
        let memory = memory.map(|most| (most.div_ceil(1 << 20) + HEADROOM_MIB) * jobs as u64);
        let cores = jobs * benchmark.most_threads();
        // A later argument overrides an earlier one of the same name, but conflicts with these.
        let unless = |rivals: &[&str], argument: String| {
            written.iter().all(|(name, _)| !rivals.contains(&name.as_str())).then_some(argument)
        };
        let derived = [
            unless(&["cpus-per-gpu"], format!("--cpus-per-task={cores}")).filter(|_| {
                !written
                    .iter()
                    .any(|(name, value)| name == "tres-per-task" && value.contains("cpu"))
            }),
            // To Slurm a CPU is a hardware thread, so two CPUs could otherwise be one core.
            unless(&["hint", "extra-node-info"], "--threads-per-core=1".to_owned()),
            memory.and_then(|it| unless(&["mem-per-cpu", "mem-per-gpu"], format!("--mem={it}M"))),
        ];
        // Results are stored under the submitter's variables, so the tasks must have the same.
        let arguments =
            (["--nodes=1", "--ntasks=1", "--export=ALL"].map(str::to_owned).into_iter())
                .chain(keys.clone().map(|(name, value)| format!("--{name}={value}")))
                .chain(derived.into_iter().flatten())
                .chain(slurm.sbatch.iter().cloned())
                .collect();

        // `SLURM_CLUSTERS` overrides `SBATCH_CLUSTERS`, and sorts after it.
        let variables: BTreeMap<_, _> = std::env::vars_os().collect();
        let inherited = variables.iter().filter_map(|(name, value)| {
            Some((options::of_variable(name.to_str()?)?, value.to_string_lossy().into_owned()))
        });
        Self { arguments, chosen: inherited.chain(keys).chain(written).collect() }
    }

    /// Why the benchmark cannot be submitted as it is written.
    pub fn mistakes(benchmark: &Benchmark) -> Vec<Mistake> {
        let unbounded = benchmark.implementations.iter().find(|it| it.settings.takes_all_cores);
        let unbounded = unbounded.map(|implementation| {
            let message = "with `threads = \"all\"`, a task cannot say how many cores it needs";
            implementation.worker.key.mistake(message).in_name().hint("give `threads` as a number")
        });
        let written = options::of_words(&benchmark.slurm.sbatch).into_iter();
        let refused = written.filter_map(|(position, (name, value))| {
            let key = Key::from_iter(["slurm", "sbatch"]).join(position);
            let exports_all = value.split(',').any(|it| it.eq_ignore_ascii_case("all"));
            match name.as_str() {
                "export" if !exports_all => Some(
                    key.mistake("tasks need the variables that their results are stored under")
                        .hint("remove `--export`; workers get only a few variables in any case"),
                ),
                name if options::is_reserved(name) => Some(
                    key.mistake(format!(
                        "Metewand could not follow tasks submitted with `--{name}`"
                    ))
                    .hint("remove it; `shards` limits the number of tasks"),
                ),
                _ => None,
            }
        });
        unbounded.into_iter().chain(refused).collect()
    }

    /// The clusters to submit to, separated by commas, if not the caller's own.
    pub fn clusters(&self) -> Option<&str> {
        self.chosen.get("clusters").map(String::as_str).filter(|names| !names.is_empty())
    }

    /// What decides the kind of node, and so stands for it in a result's identity.
    pub fn place(&self) -> String {
        let deciding = self.chosen.iter().filter(|(name, _)| options::may_choose_nodes(name));
        deciding.fold("Slurm".to_owned(), |place, (name, value)| match value.as_str() {
            "" => format!("{place} --{name}"),
            value => format!("{place} --{name}={value}"),
        })
    }
}
