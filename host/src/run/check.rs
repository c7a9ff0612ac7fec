//! Finds what is wrong with the workers, without executing an implementation.

use std::time::Duration;

use metewand_protocol::{ArgumentsRequest, Capability};

use super::Run;
use super::job::Job;
use super::supply::Supply;
use crate::manifest::{Form, Key, Mistake};
use crate::record::{Failure, Fault, Phase};
use crate::worker::{Blueprint, Halt, Halted};

/// Whatever takes longer is left for the run to find.
pub const PATIENCE: Duration = Duration::from_secs(3);

impl<'a> Run<'a> {
    pub fn check(&self) -> Halted<Vec<Mistake>> {
        self.with_seats(|seats| self.check_on(&seats[0]))
    }

    fn check_on(&'a self, seat: &'a crate::system::Seat) -> Halted<Vec<Mistake>> {
        let (cast, mut job, mut mistakes) = (&self.cast, Job::new(self, seat)?, Vec::new());
        let unfetched = cast.datasets.iter().filter_map(|part| {
            Some(mistake(&part.declared.parameters.key, part.files.as_ref().err()?))
        });
        mistakes.extend(unfetched);
        for blueprint in cast.workers() {
            note(job.required_by(blueprint), &blueprint.declared.key, &mut mistakes)?;
        }
        mistakes.extend(job.untaken_semantics()?);
        self.check_arguments(&mut job, &mut mistakes)?;
        job.finish()?;
        self.store.commit()?;
        Ok(mistakes)
    }

    /// Makes the first instance of each dataset that is a function or fixed, and holds its fields
    /// against the arguments of the functions that will get it.
    fn check_arguments(&'a self, job: &mut Job<'a>, mistakes: &mut Vec<Mistake>) -> Halted<()> {
        let is_function =
            |blueprint: &Blueprint| matches!(blueprint.declared.form, Form::Function { .. });
        let mut supply = Supply::default();
        for comparison in self.order.plan.samples() {
            let (part, problem) =
                (&self.cast.datasets[comparison.dataset], &self.cast.problems[comparison.problem]);
            let mut makers = part.materializer.iter().chain(&problem.deriver);
            if part.files.is_err()
                || !makers.all(|maker| {
                    is_function(maker)
                        && mistakes.iter().all(|known| known.key != maker.declared.key)
                })
            {
                continue;
            }
            let posed = match supply.make(self, &comparison, job)? {
                Ok(posed) => posed,
                Err(unmade) => {
                    let is_made = supply.has_dataset();
                    let key = if is_made {
                        &problem.declared.parameters.key
                    } else {
                        &part.declared.parameters.key
                    };
                    mistakes.extend(
                        unmade
                            .outcome
                            .fault()
                            .filter(|fault| fault.kind != Failure::Timeout)
                            .map(|fault| mistake(key, fault)),
                    );
                    continue;
                }
            };
            let fields = super::inventory::fields(&posed.public);
            for &position in &comparison.implementations {
                let (blueprint, declared) = (
                    &self.cast.implementations[position],
                    &self.benchmark().implementations[position],
                );
                // What a set-up offers is only known once it has run.
                let Some(required) = job
                    .required_by(blueprint)
                    .ok()
                    .filter(|_| !blueprint.declared.form.has_setup())
                else {
                    continue;
                };
                let parameters = declared
                    .parameters
                    .iter()
                    .next()
                    .into_iter()
                    .flatten()
                    .chain(declared.curve.first().cloned().unwrap_or_default());
                let others = parameters
                    .map(|(name, _)| name)
                    .chain(comparison.problem_parameters.keys().cloned());
                let offered: Vec<_> = fields
                    .iter()
                    .cloned()
                    .chain(others)
                    .chain(["seed", "seed_index", "dataset_dir"].map(str::to_owned))
                    .collect();
                for name in required.iter().filter(|name| !offered.contains(name)) {
                    let why = if problem.declared.hidden.contains(name) {
                        "the problem hides"
                    } else {
                        "is not on offer"
                    };
                    let mistake = blueprint
                        .declared
                        .key
                        .mistake(format!("the function asks for `{name}`, which {why}"))
                        .in_name();
                    mistakes.push(mistake.hint(format!("it can have `{}`", offered.join("`, `"))));
                }
            }
        }
        Ok(())
    }
}

impl<'a> Job<'a> {
    /// Starts the worker, and gives the arguments that it cannot do without if it is a function.
    fn required_by(&mut self, blueprint: &'a Blueprint) -> Halted<Vec<String>> {
        let mut logs = Vec::new();
        let mut worker = self.pool.take(blueprint, &mut logs).map_err(|halt| match halt {
            Halt::Fault(fault) if fault.details.is_none() && !logs.is_empty() => {
                let logs: String = logs.iter().map(ToString::to_string).collect();
                Fault { message: Some(format!("{}\n{logs}", fault.reason)), ..*fault }.into()
            }
            halt => halt,
        })?;
        let answer = worker
            .offers(Capability::Arguments)
            .then(|| worker.call(Phase::Hello, &ArgumentsRequest {}))
            .transpose()?;
        self.pool.keep(worker, &mut logs)?;
        Ok(answer.map(|answer| answer.response.required).unwrap_or_default())
    }
}

fn note<T>(outcome: Halted<T>, key: &Key, mistakes: &mut Vec<Mistake>) -> Halted<()> {
    if let Err(halt) = outcome {
        mistakes.extend(halt.into_outcome()?.fault().map(|fault| mistake(key, fault)));
    }
    Ok(())
}

fn mistake(key: &Key, fault: &Fault) -> Mistake {
    let traceback = fault.details.as_ref().and_then(|details| details.get("traceback")?.as_str());
    let rest = fault
        .message
        .as_deref()
        .map(|message| message.split_once('\n').map_or(message, |(_, rest)| rest));
    Mistake {
        detail: traceback.or(rest).map(str::to_owned),
        ..key.mistake(&fault.reason).in_name()
    }
}
