//! Holds each parameter against the workers that get it, so that none arrives as another value.

use serde_json::Value;

use super::values::{Spelled, has_number, is_beyond_protocol};
use super::{Benchmark, Form, Key, Language, Mistake, ParameterSpace, Worker, placeholders};

pub(super) fn check(benchmark: &Benchmark, mistakes: &mut Vec<Mistake>) {
    for dataset in &benchmark.datasets {
        check_parameters(&dataset.parameters, &Vec::from_iter(&dataset.materializer), mistakes);
    }
    for (position, problem) in benchmark.problems.iter().enumerate() {
        let solvers = benchmark.implementations.iter().filter(|it| it.problems.contains(&position));
        let workers = solvers.map(|it| &it.worker).chain(&problem.deriver);
        let workers: Vec<_> = workers.chain([&problem.evaluator]).collect();
        check_parameters(&problem.parameters, &workers, mistakes);
        for (name, value) in problem.semantics.iter().flatten() {
            let key = problem.parameters.key.join("semantics").join(name);
            mistakes.extend(undeliverable(&key, value, &problem.evaluator));
        }
    }
    for implementation in &benchmark.implementations {
        let worker = &implementation.worker;
        check_parameters(&implementation.parameters, &[worker], mistakes);
        for (point, control) in implementation.curve.iter().enumerate() {
            mistakes.extend(control.iter().filter_map(|(name, value)| {
                undeliverable(&worker.key.join("curve").join(name).join(point), value, worker)
            }));
        }
        if let Form::Program(program) = &worker.form {
            let problems = implementation.problems.iter().map(|&at| &benchmark.problems[at]);
            mistakes.extend(placeholders::check(
                program,
                implementation,
                &Vec::from_iter(problems),
            ));
        }
    }
}

fn check_parameters(space: &ParameterSpace, workers: &[&Worker], mistakes: &mut Vec<Mistake>) {
    for (_, value, key) in space.values() {
        mistakes.extend(workers.iter().find_map(|worker| undeliverable(&key, value, worker)));
    }
    let tells_floats = |it: &&Worker| it.form.is_program() || it.form.is_python_function();
    if !workers.is_empty() && !workers.iter().any(tells_floats) {
        mistakes.extend(space.repeats_in_protocol().into_iter().map(|key| {
            key.mistake(format!("`{key}` repeats an earlier entry"))
                .hint("a `command` or an R function cannot tell 1.0 from 1")
        }));
    }
}

fn undeliverable(key: &Key, value: &Value, worker: &Worker) -> Option<Mistake> {
    let is_long_integer = |it: &Value| (it.is_i64() || it.is_u64()) && is_beyond_protocol(it);
    let why = match &worker.form {
        Form::Command(_) if has_number(value, &is_beyond_protocol) => {
            "a `command` gets only numbers within ±(2^53 − 1)"
        }
        Form::Function { function, .. }
            if function.language == Language::R && has_number(value, &is_long_integer) =>
        {
            "R would round an integer beyond ±(2^53 − 1)"
        }
        _ => return None,
    };
    let message = format!("{} cannot be passed to [{}]: {why}", Spelled(value), worker.key);
    Some(key.mistake(message).hint("write it as a string"))
}
