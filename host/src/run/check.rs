//! Finds what is wrong with the workers, without executing an implementation.

use std::collections::HashMap;
use std::time::Duration;

use super::Run;
use super::interface::Interface;
use super::job::Job;
use super::supply::Supply;
use crate::manifest::{Form, Key, Mistake};
use crate::record::{Failure, Fault};
use crate::worker::{Blueprint, Halted};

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
        let mut interfaces = HashMap::new();
        for blueprint in cast.workers() {
            let key = &blueprint.declared.key;
            match job.ask(blueprint, Interface::of) {
                Ok(interface) => drop(interfaces.insert(key, interface)),
                Err(halt) => {
                    mistakes.extend(halt.into_outcome()?.fault().map(|it| mistake(key, it)))
                }
            }
        }
        for implementation in &self.benchmark().implementations {
            let interface = interfaces.get(&implementation.worker.key);
            if !implementation.curve.is_empty() && interface.is_some_and(|it| !it.takes_curve) {
                let key = implementation.worker.key.join("curve");
                let mistake = key.mistake("the implementation cannot take `curve`").in_name();
                mistakes.push(mistake.hint("it must offer `fresh_sequence`; or use `grid`"));
            }
        }
        mistakes.extend(job.untaken_values()?);
        self.check_arguments(&mut job, &interfaces, &mut mistakes)?;
        job.finish()?;
        self.store.commit()?;
        Ok(mistakes)
    }

    /// Makes the first instance of each dataset that is a function or fixed, and holds its fields
    /// against the arguments of the functions that will get it.
    fn check_arguments(
        &'a self,
        job: &mut Job<'a>,
        interfaces: &HashMap<&Key, Interface>,
        mistakes: &mut Vec<Mistake>,
    ) -> Halted<()> {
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
            let evaluator = interfaces.get(&problem.evaluator.declared.key);
            for &position in &comparison.implementations {
                let declared = &self.benchmark().implementations[position];
                let Some(solver) = interfaces.get(&declared.worker.key) else { continue };
                mistakes.extend(solver.as_implementation(
                    declared,
                    problem.declared,
                    &posed.public,
                ));
                mistakes.extend(evaluator.into_iter().flat_map(|evaluator| {
                    evaluator.as_evaluator(problem.declared, &posed.whole, solver)
                }));
            }
        }
        Ok(())
    }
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
