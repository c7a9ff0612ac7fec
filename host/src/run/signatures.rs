//! Asks functions what they take, to find the values in the manifest that would have no effect.
//! A parameter that nothing takes would leave a default in force, and give the rows false labels.

use std::collections::BTreeMap;
use std::fs;

use metewand_protocol::{ArgumentsRequest, ArgumentsResponse, Capability, Role};

use super::job::Job;
use crate::manifest::{Form, Key, Mistake, Timing, nearest, placeholders};
use crate::record::{Fault, Phase};
use crate::worker::{Blueprint, Halt, Halted, Worker};

/// A worker that gets some parameters, and whether they are its own, which `**more` receives.
type Recipient<'a> = (&'a Blueprint<'a>, bool);

pub fn arguments(worker: &mut Worker) -> Halted<Option<ArgumentsResponse>> {
    let offers = worker.offers(Capability::Arguments);
    let answer = offers.then(|| worker.call(Phase::Hello, &ArgumentsRequest {})).transpose()?;
    Ok(answer.map(|answer| answer.response))
}

impl<'a> Job<'a> {
    /// A mistake for each value of the selected parts that no worker would take.
    pub fn untaken_values(&mut self) -> Halted<Vec<Mistake>> {
        let (cast, order) = (&self.run.cast, self.run.order);
        // The tasks of a cluster run what the submitting machine has checked.
        if order.pins.is_some() {
            return Ok(Vec::new());
        }
        let (needed, mut mistakes) = (order.plan.needed(order.selection), Vec::new());
        for (part, _) in cast.datasets.iter().zip(&needed.datasets).filter(|it| *it.1) {
            let parameters = &part.declared.parameters;
            let recipients = Vec::from_iter(part.materializer.iter().map(|it| (it, true)));
            // One set of parameters may describe fixed files, as their size does for a plot.
            if !recipients.is_empty() || parameters.count() > 1 {
                mistakes.extend(self.untaken(parameters.names(), &recipients)?);
            }
        }
        let solvers = || order.benchmark.implementations.iter().zip(&cast.implementations);
        for (position, part) in cast.problems.iter().enumerate() {
            if !needed.problems[position] {
                continue;
            }
            mistakes.extend(self.untaken_semantics(part.declared, &part.evaluator)?);
            let takers = solvers().zip(&needed.implementations);
            let takers = takers.filter(|((declared, _), _)| declared.problems.contains(&position));
            let mut names = part.declared.parameters.names();
            let own = [&part.evaluator].into_iter().chain(&part.deriver);
            let mut recipients = Vec::from_iter(own.map(|it| (it, true)));
            for ((_, blueprint), &is_needed) in takers {
                if is_needed || !matches!(blueprint.declared.form, Form::Function { .. }) {
                    recipients.push((blueprint, false));
                } else if !names.is_empty() {
                    // It is not ready to be asked, and may take any name that its sources hold.
                    let read = |file| fs::read_to_string(order.benchmark.dir.join(file));
                    let code: String = blueprint.declared.sources.iter().flat_map(read).collect();
                    names.retain(|name, _| !code.contains(name));
                }
            }
            mistakes.extend(self.untaken(names, &recipients)?);
        }
        for ((declared, blueprint), _) in solvers().zip(&needed.implementations).filter(|it| *it.1)
        {
            let mut names = declared.parameters.names();
            let curve = declared.parameters.key.join("curve");
            names.extend(declared.curve_keys().map(|name| (name, curve.join(name))));
            mistakes.extend(self.untaken(names, &[(blueprint, true)])?);
        }
        Ok(mistakes)
    }

    /// Asks no more of `recipients` than it takes to account for all `names`.
    fn untaken(
        &mut self,
        mut names: BTreeMap<&str, Key>,
        recipients: &[Recipient<'a>],
    ) -> Halted<Vec<Mistake>> {
        // A `command` gets every parameter, and need not say which it uses.
        if recipients.iter().any(|(it, _)| matches!(it.declared.form, Form::Command(_))) {
            return Ok(Vec::new());
        }
        let mut taken = Vec::new();
        for &(blueprint, is_own) in recipients {
            if names.is_empty() {
                break;
            }
            taken.extend(match &blueprint.declared.form {
                Form::Program(program) => placeholders::named(program.templates()),
                _ => match self.ask_if_it_starts(blueprint, arguments)?.flatten() {
                    Some(ArgumentsResponse {
                        named: Some(named), setup_named, takes_more, ..
                    }) if !(is_own && takes_more == Some(true)) => {
                        [named, setup_named.unwrap_or_default()].concat()
                    }
                    _ => return Ok(Vec::new()),
                },
            });
            names.retain(|name, _| !taken.iter().any(|taken| taken == name));
        }
        taken.sort();
        taken.dedup();
        let mistake = |(name, key): (&str, Key)| {
            let (why, hint) = match recipients {
                [] => {
                    ("fixed files do not depend on it".into(), "declare each dataset apart".into())
                }
                [(only, _)] => match &only.declared.form {
                    Form::Function { function, .. } => {
                        (format!("`{function}` has no such argument"), suggestion(name, &taken))
                    }
                    _ => {
                        ("no placeholder names it".into(), format!("put `{{{name}}}` in `program`"))
                    }
                },
                _ => ("no evaluator or implementation names it".into(), suggestion(name, &taken)),
            };
            key.mistake(format!("the parameter `{name}` would have no effect: {why}"))
                .hint(hint)
                .in_name()
        };
        Ok(names.into_iter().map(mistake).collect())
    }

    fn untaken_semantics(
        &mut self,
        problem: &crate::manifest::Problem,
        evaluator: &'a Blueprint,
    ) -> Halted<Option<Mistake>> {
        let ignores = |worker: &mut Worker| {
            let named = arguments(worker)?.and_then(|answer| answer.named);
            Ok(!worker.offers(Capability::ProblemSemantics)
                || named.is_some_and(|named| !named.iter().any(|name| name == "semantics")))
        };
        if problem.semantics.is_none() || self.ask_if_it_starts(evaluator, ignores)? != Some(true) {
            return Ok(None);
        }
        let key = problem.parameters.key.join("semantics");
        Ok(Some(key.mistake("the evaluator cannot take `semantics`").in_name().hint(
            "a function must name that argument, and a `command` offer the capability `problem_semantics`",
        )))
    }

    /// None if the worker fails to answer. Its attempts will say why.
    pub fn ask_if_it_starts<T>(
        &mut self,
        blueprint: &'a Blueprint,
        question: impl FnOnce(&mut Worker) -> Halted<T>,
    ) -> Halted<Option<T>> {
        self.ask(blueprint, question).map(Some).or_else(|halt| halt.into_outcome().map(|_| None))
    }

    /// Puts a question to a worker. Its process stays, so that the first attempt can use it.
    pub fn ask<T>(
        &mut self,
        blueprint: &'a Blueprint,
        question: impl FnOnce(&mut Worker) -> Halted<T>,
    ) -> Halted<T> {
        let mut logs = Vec::new();
        let mut worker = self.pool.take(blueprint, &mut logs).map_err(|halt| match halt {
            Halt::Fault(fault) if fault.details.is_none() && !logs.is_empty() => {
                let logs: String = logs.iter().map(ToString::to_string).collect();
                Fault { message: Some(format!("{}\n{logs}", fault.reason)), ..*fault }.into()
            }
            halt => halt,
        })?;
        let answer = question(&mut worker)?;
        if blueprint.role() == Role::DatasetMaterializer
            || self.run.keeps_none_idle()
            || self.run.benchmark().timing == Timing::ColdEndToEnd
        {
            self.pool.end(&mut worker, true, &mut logs)?;
        } else {
            self.pool.keep(worker, &mut logs)?;
        }
        Ok(answer)
    }
}

fn suggestion(name: &str, taken: &[String]) -> String {
    match taken {
        [] => "remove it, or add that argument".to_owned(),
        _ => nearest(name, taken.iter().map(String::as_str)),
    }
}
