//! What a run would do, and why.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use indexmap::{IndexMap, IndexSet};
use metewand_protocol::{Digest, json::Object};
use serde::Serialize;
use serde_json::json;

use super::Run;
use super::survey::Standing;
use crate::plan::Comparison;
use crate::record::{Context, Definition, identity};
use crate::store::{NOT_REUSED, Policy};
use crate::worker::Halted;

/// One implementation on one dataset and problem, over its parameters and seeds.
#[derive(Serialize)]
pub struct Forecast {
    pub dataset: String,
    pub dataset_parameters: Object,
    pub problem: String,
    pub problem_parameters: Object,
    pub implementation: String,
    pub to_run: u64,
    pub reused: u64,
    pub reasons: IndexSet<String>,
}

impl<'a> Run<'a> {
    pub fn forecast(&'a self) -> Halted<Vec<Forecast>> {
        let mut forecasts = IndexMap::new();
        self.survey(|comparison, implementation, standing| {
            if standing.enrollment.policy == Policy::Observe {
                return Ok(());
            }
            let Context {
                dataset,
                dataset_parameters,
                problem,
                problem_parameters,
                implementation: name,
                ..
            } = Context::clone(&standing.enrollment.context);
            let forecast = forecasts.entry(identity(&(
                &dataset,
                &dataset_parameters,
                &problem,
                &problem_parameters,
                &name,
            )));
            let forecast = forecast.or_insert(Forecast {
                dataset,
                dataset_parameters,
                problem,
                problem_parameters,
                implementation: name,
                to_run: 0,
                reused: 0,
                reasons: IndexSet::new(),
            });
            let reused = standing.reused;
            forecast.reused += reused + standing.further;
            forecast.to_run += standing.planned - reused;
            if reused < standing.planned {
                forecast.reasons.extend(self.reasons(comparison, implementation, &standing)?);
            }
            Ok(())
        })?;
        Ok(forecasts.into_values().collect())
    }

    fn reasons(
        &self,
        comparison: &Comparison,
        implementation: usize,
        standing: &Standing,
    ) -> Result<Vec<String>> {
        let (now, part) = (&*standing.enrollment.context, &self.cast.datasets[comparison.dataset]);
        let workers = [
            &self.cast.implementations[implementation],
            &self.cast.problems[comparison.problem].evaluator,
        ];
        let mut reasons: Vec<_> =
            standing.series.iter().filter_map(|series| series.lapsed).map(str::to_owned).collect();
        let Some((then, dataset_definition)) = self.store.last_measured(now)? else {
            return Ok(if reasons.is_empty() {
                vec!["not measured yet".to_owned()]
            } else {
                reasons
            });
        };
        if self.order.starts_over() {
            return Ok(vec![NOT_REUSED.to_owned()]);
        }
        reasons.extend(self.changes(
            "",
            then.implementation_definition,
            &workers[0].pin.definition,
        )?);
        reasons.extend(self.changes(
            "for the evaluator, ",
            then.evaluator_definition,
            &workers[1].pin.definition,
        )?);
        if now.posed_digest != then.posed_digest {
            let changes = self.changes("for the dataset, ", dataset_definition, &part.described)?;
            let plainly = if now.posed_digest.is_some() {
                "the dataset's content changed"
            } else {
                "the dataset must be made again"
            };
            reasons.extend(if changes.is_empty() { vec![plainly.to_owned()] } else { changes });
        }
        let (then, now) = (json!(then), json!(now));
        let settings = [
            "seed",
            "timing",
            "threads",
            "jobs",
            "warmup",
            "reuse_workers",
            "reuse_setup",
            "curve",
            "budget",
            "place",
        ];
        reasons.extend(settings.iter().filter(|name| then[**name] != now[**name]).map(|name| {
            if *name == "place" {
                "the kind of machine changed".to_owned()
            } else {
                format!("`{name}` changed")
            }
        }));
        if reasons.is_empty() {
            let is_same = then["problem_contract_id"] == now["problem_contract_id"];
            reasons
                .push(if is_same { "not measured yet" } else { "the problem changed" }.to_owned());
        }
        Ok(reasons)
    }

    fn changes(&self, whose: &str, then: Digest, now: &Definition) -> Result<Vec<String>> {
        let (then, _) = self.store.definition(then)?;
        let files = |definition: &Definition| -> BTreeMap<_, _> {
            let inputs = definition
                .rules
                .get("files")
                .and_then(|files| files.as_object())
                .into_iter()
                .flatten()
                .map(|(name, file)| (name.clone(), identity(file)));
            definition
                .sources
                .iter()
                .map(|(name, file)| (name.clone(), identity(file)))
                .chain(definition.installed.clone())
                .chain(definition.inherited.iter().map(|(name, it)| (name.clone(), identity(it))))
                .chain(inputs)
                .collect()
        };
        let (files_then, files_now) = (files(&then), files(now));
        let names: BTreeSet<_> = files_then.keys().chain(files_now.keys()).collect();
        let mut changed: Vec<_> = names
            .into_iter()
            .filter(|name| files_then.get(*name) != files_now.get(*name))
            .map(|name| format!("`{name}`"))
            .collect();
        let rules: BTreeSet<_> =
            then.rules.keys().chain(now.rules.keys()).filter(|name| *name != "files").collect();
        changed.extend(
            rules
                .into_iter()
                .filter(|name| then.rules.get(*name) != now.rules.get(*name))
                .map(|name| format!("`{name}`")),
        );
        let parts = [
            ("form", "what it runs"),
            ("env", "`env`"),
            ("passed", "a value of `pass_env`"),
            ("plugins", "a plugin"),
            ("built", "its build"),
        ];
        let (then, now) = (json!(then), json!(now));
        let is_explained = !changed.is_empty();
        changed.extend(
            parts
                .iter()
                .filter(|(part, _)| then[part] != now[part] && !(is_explained && *part == "built"))
                .map(|(_, words)| words.to_string()),
        );
        Ok(changed.into_iter().map(|what| format!("{whose}{what} changed")).collect())
    }
}
