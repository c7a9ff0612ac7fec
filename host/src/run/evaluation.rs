//! Has the evaluator judge a result, and verifies the metrics that it writes.

use std::path::Path;

use anyhow::Context as _;
use metewand_protocol::{
    Capability, EvaluateRequest, EvaluationVerdict, MetricsEnvelope, Role, json::Object,
};

use super::cast::ProblemPart;
use super::output::Verifier;
use super::pool::text;
use crate::manifest::{Ranking, nearest};
use crate::record::{Context, Failure, Fault, Phase};
use crate::store::Store;
use crate::system::empty_folder;
use crate::worker::{Halted, Worker};

const METRICS: &str = "metrics.json";

pub struct Judge<'t, 'a> {
    pub evaluator: &'t mut Worker<'a>,
    pub problem: &'t ProblemPart<'a>,
    pub store: &'t Store,
}

pub struct Evaluation {
    pub verdict: EvaluationVerdict,
    pub metrics: Object,
}

impl Judge<'_, '_> {
    pub fn evaluate(
        self,
        context: &Context,
        dataset_dir: &Path,
        result_dir: &Path,
    ) -> Halted<Evaluation> {
        let Self { evaluator, problem, store } = self;
        empty_folder(&evaluator.output)
            .with_context(|| format!("cannot empty {}", evaluator.output.display()))?;
        let request = EvaluateRequest {
            dataset_dir: text(dataset_dir),
            problem_contract_id: problem.contract.clone(),
            problem_parameters: context.problem_parameters.clone(),
            result_dir: text(result_dir),
            metrics_path: text(&evaluator.output.join(METRICS)),
            problem_semantics: evaluator
                .offers(Capability::ProblemSemantics)
                .then(|| problem.declared.semantics.clone().unwrap_or_default()),
        };
        let verdict = evaluator.call(Phase::Evaluate, &request)?.response.verdict;
        let verifier = Verifier {
            checks: &problem.declared.metrics_checks,
            validators: &problem.plugins.metrics,
            store,
        };
        let metrics = verifier.accept::<MetricsEnvelope>(&evaluator.output, METRICS)?.envelope.data;
        if let Some(ranking) =
            context.ranking.as_ref().filter(|_| verdict != EvaluationVerdict::Invalid)
        {
            require_metric(ranking, &metrics)?;
        }
        Ok(Evaluation { verdict, metrics })
    }
}

fn require_metric(Ranking { metric, .. }: &Ranking, metrics: &Object) -> Result<(), Fault> {
    let deed = match metrics.get(metric) {
        Some(value) if value.is_number() => return Ok(()),
        Some(value) => format!("gave {value} for the metric `{metric}`, which must be a number"),
        None if metrics.is_empty() => {
            format!("gave no metrics, and the problem ranks by `{metric}`")
        }
        None => format!(
            "gave no metric `{metric}`: {}",
            nearest(metric, metrics.keys().map(String::as_str))
        ),
    };
    let fault = Fault::of(Role::ProblemEvaluator, Failure::InvalidOutput, Phase::Verify, deed);
    Err(fault.advice("The problem's `metric` must name a number among the evaluator's metrics."))
}
