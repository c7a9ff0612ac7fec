//! What a worker takes and gives, and whether that fits the others. `check` works this out
//! without calling an implementation.

use std::collections::{BTreeMap, BTreeSet};

use metewand_protocol::{ArgumentsResponse, Capability, ReturnsRequest, ReturnsResponse};

use super::inventory;
use super::signatures::arguments;
use super::solver::curve_capability;
use crate::manifest::{
    Form, Implementation, Key, Mistake, ParameterSpace, Problem, nearest, placeholders,
};
use crate::record::{Dataset, Phase};
use crate::worker::{Halted, Worker};

pub struct Interface {
    key: Key,
    takes: ArgumentsResponse,
    gives: ReturnsResponse,
    pub takes_curve: bool,
}

/// What some names are called in a message, and those names if they are known.
type Source = (String, Option<BTreeSet<String>>);

impl Interface {
    pub fn of(worker: &mut Worker) -> Halted<Self> {
        let declared = worker.blueprint.declared;
        let mut gives = ReturnsResponse::default();
        if worker.offers(Capability::Returns) {
            gives = worker.call(Phase::Hello, &ReturnsRequest {})?.response;
        } else if let Form::Program(program) = &declared.form
            && !placeholders::named(program.templates()).iter().any(|name| name == "result")
        {
            gives.function = Some(vec!["stdout".to_owned()]);
        }
        if !declared.form.has_setup() {
            gives.setup = Some(Vec::new());
        }
        Ok(Self {
            key: declared.key.clone(),
            takes: arguments(worker)?.unwrap_or_default(),
            gives,
            takes_curve: worker.offers(curve_capability(worker)),
        })
    }

    pub fn as_implementation(
        &self,
        declared: &Implementation,
        problem: &Problem,
        dataset: &Dataset,
    ) -> Vec<Mistake> {
        let mut sources = vec![
            source("the dataset's fields", inventory::fields(dataset)),
            parameters("the problem's parameters", &problem.parameters),
            parameters("the implementation's parameters", &declared.parameters),
            source("the built-in names", ["seed", "seed_index", "dataset_dir"]),
        ];
        let takes = &self.takes;
        let of_setup =
            asked(takes.setup_required.as_deref().unwrap_or_default(), &takes.setup_named);
        let mut mistakes =
            self.unbound("the `setup` function", of_setup, &sources, &problem.hidden);
        sources.push(source("the keys of `curve`", declared.curve_keys()));
        sources.push(fields("the results of `setup`".to_owned(), &self.gives.setup));
        let asked = asked(&takes.required, &takes.named);
        mistakes.extend(self.unbound("the function", asked, &sources, &problem.hidden));
        mistakes
    }

    pub fn as_evaluator(
        &self,
        problem: &Problem,
        dataset: &Dataset,
        solver: &Self,
    ) -> Vec<Mistake> {
        let built_in = ["seed", "seed_index", "dataset_dir", "result_dir", "semantics"];
        let sources = [
            source("the dataset's fields", inventory::fields(dataset)),
            fields(format!("the result of [{}]", solver.key), &solver.gives.function),
            parameters("the problem's parameters", &problem.parameters),
            source("the built-in names", built_in),
        ];
        let asked = asked(&self.takes.required, &self.takes.named);
        let mut mistakes = self.unbound("the evaluator", asked, &sources, &[]);
        if let Some((ranking, metrics)) = problem.ranking.as_ref().zip(self.gives.function.as_ref())
            && !metrics.contains(&ranking.metric)
        {
            let message = format!("the evaluator gives no metric `{}`", ranking.metric);
            let hint = nearest(&ranking.metric, metrics.iter().map(String::as_str));
            mistakes.push(problem.parameters.key.join("metric").mistake(message).hint(hint));
        }
        mistakes
    }

    /// A mistake for each of the `asked` names that has several sources, or none though it needs one.
    fn unbound(
        &self,
        subject: &str,
        asked: BTreeMap<&String, bool>,
        sources: &[Source],
        hidden: &[String],
    ) -> Vec<Mistake> {
        let known = || sources.iter().filter_map(|(kind, names)| Some((kind, names.as_ref()?)));
        let offers = known().filter(|(_, names)| !names.is_empty()).map(|(kind, names)| {
            format!("{kind}: `{}`", Vec::from_iter(names.iter().cloned()).join("`, `"))
        });
        let offers = Vec::from_iter(offers).join("\n");
        let mistake = |(name, is_required): (&String, bool)| {
            let having = known().filter(|(_, names)| names.contains(name));
            let why = match &Vec::from_iter(having.map(|(kind, _)| kind.as_str()))[..] {
                [] if known().count() < sources.len() => return None,
                [] if hidden.contains(name) => "the problem hides".to_owned(),
                [] if !is_required => return None,
                [] => "is not on offer".to_owned(),
                [_] => return None,
                kinds => format!("is among {}; rename one", kinds.join(" and among ")),
            };
            let mistake = self.key.mistake(format!("{subject} asks for `{name}`, which {why}"));
            Some(Mistake { detail: Some(offers.clone()), ..mistake.in_name() })
        };
        asked.into_iter().filter_map(mistake).collect()
    }
}

/// Each argument's name, and whether it is required.
fn asked<'n>(required: &'n [String], named: &'n Option<Vec<String>>) -> BTreeMap<&'n String, bool> {
    let optional = named.iter().flatten().map(|name| (name, false));
    optional.chain(required.iter().map(|name| (name, true))).collect()
}

fn source(kind: &str, names: impl IntoIterator<Item = impl ToString>) -> Source {
    (kind.to_owned(), Some(names.into_iter().map(|name| name.to_string()).collect()))
}

fn parameters(kind: &str, space: &ParameterSpace) -> Source {
    source(kind, space.names().into_keys().filter(|name| space.always_has(name)))
}

fn fields(kind: String, names: &Option<Vec<String>>) -> Source {
    (kind, names.clone().map(BTreeSet::from_iter))
}
