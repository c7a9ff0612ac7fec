//! Has the evaluator judge a result, and verifies the metrics that it writes.

use std::path::Path;

use metewand_protocol::{
    Capability, EvaluateRequest, EvaluateResponse, EvaluationVerdict, MetricsEnvelope,
    RequestContext, Role, json::Object,
};
use serde_json::{Number, Value};

use super::cast::ProblemPart;
use super::copies::Views;
use super::output::Verifier;
use super::pool::text;
use crate::manifest::values::{exact, for_protocol};
use crate::manifest::{Form, Ranking, nearest};
use crate::record::{Context, Failure, Fault, Phase, as_float, from_float, one_line};
use crate::store::Store;
use crate::worker::{Halted, Worker};

const METRICS: &str = "metrics.json";

pub struct Judge<'t, 'a> {
    pub evaluator: &'t mut Worker<'a>,
    pub problem: &'t ProblemPart<'a>,
    pub context: &'t Context,
    pub store: &'t Store,
}

pub struct Evaluation {
    pub verdict: EvaluationVerdict,
    pub reason: Option<String>,
    pub metrics: Object,
}

impl Judge<'_, '_> {
    pub fn evaluate(
        self,
        views: &Views,
        result_dir: &Path,
        result_manifest: &str,
    ) -> Halted<Evaluation> {
        let Self { evaluator, problem, context, store } = self;
        let semantics = problem.declared.semantics.as_ref();
        let fields = semantics.map(|semantics| ("problem_semantics", semantics));
        let fields =
            fields.into_iter().chain([("problem_parameters", &context.problem_parameters)]);
        let request = EvaluateRequest {
            dataset_dir: views.whole.clone(),
            problem_contract_id: problem.contract.clone(),
            problem_parameters: for_protocol(&context.problem_parameters),
            result_dir: text(result_dir),
            metrics_path: format!("{}/{METRICS}", evaluator.assign_output()?),
            problem_semantics: evaluator
                .offers(Capability::ProblemSemantics)
                .then(|| semantics.map(for_protocol).unwrap_or_default()),
            context: evaluator.offers(Capability::Context).then(|| RequestContext {
                seed: Some(context.seed),
                seed_index: context.seed_index.into(),
                dataset_manifest: Some(views.manifest.clone()),
                result_manifest: Some(result_manifest.to_owned()),
                exact: evaluator.offers(Capability::ExactNumbers).then(|| exact(fields)).flatten(),
                ..Default::default()
            }),
        };
        let EvaluateResponse { verdict, reason, wide_metrics } =
            evaluator.call(Phase::Evaluate, &request)?.response;
        for (is_given, capability) in [
            (reason.is_some(), Capability::Reasons),
            (wide_metrics.is_some(), Capability::WideMetrics),
        ] {
            if is_given && !evaluator.offers(capability) {
                return Err(fault(
                    Failure::ProtocolError,
                    format!("answered with a field that needs the capability `{capability}`"),
                )
                .into());
            }
        }
        // An evaluator that says why it rejects a result need not have metrics for it.
        let validators = if reason.is_some() && verdict == EvaluationVerdict::Invalid {
            &Vec::new()
        } else {
            &problem.plugins.metrics
        };
        let secrets = &evaluator.blueprint.secrets;
        let verifier =
            Verifier { checks: &problem.declared.metrics_checks, validators, store, secrets };
        let written = verifier.accept::<MetricsEnvelope>(&mut evaluator.output, METRICS)?;
        let data =
            match evaluator.offers(Capability::ExactNumbers) {
                // The protocol's reader has turned 1.0 into 1.
                true => serde_json::from_slice::<Value>(&written.bytes)
                    .map_err(anyhow::Error::from)?["data"]
                    .take(),
                false => written.envelope.data.into(),
            };
        let mut metrics = widen(data, wide_metrics)?;
        let reason = reason
            .filter(|reason| !reason.trim().is_empty())
            .map(|reason| one_line(&secrets.hide_in_message(&reason)));
        // The ranking metric's name stands in the manifest, so no part of it is a secret.
        let ranked = context.ranking.as_ref().and_then(|it| metrics.remove_entry(&it.metric));
        secrets.hide_in_object(&mut metrics);
        metrics.extend(ranked.map(|(name, mut value)| {
            secrets.hide_within(&mut value);
            (name, value)
        }));
        let mut evaluation = Evaluation { verdict, reason, metrics };
        if let Some(ranking) =
            context.ranking.as_ref().filter(|_| verdict != EvaluationVerdict::Invalid)
        {
            evaluation
                .rank(ranking, matches!(problem.declared.evaluator.form, Form::Function { .. }))?;
        }
        Ok(evaluation)
    }
}

impl Evaluation {
    /// A function gives only metrics, so its verdict follows from the target.
    fn rank(&mut self, ranking: &Ranking, is_function: bool) -> Halted<()> {
        let value = ranking_metric(ranking, &self.metrics)?;
        if !value.is_finite() {
            self.verdict = EvaluationVerdict::Invalid;
            self.reason = Some(format!(
                "diverged: `{}` is {}",
                ranking.metric,
                from_float(value).as_str().unwrap_or_default()
            ));
        } else if let Some(reached) = ranking.reaches(value).filter(|_| is_function) {
            self.verdict =
                if reached { EvaluationVerdict::Reached } else { EvaluationVerdict::NotReached };
        }
        Ok(())
    }
}

fn ranking_metric(Ranking { metric, .. }: &Ranking, metrics: &Object) -> Halted<f64> {
    let deed = match metrics.get(metric).map(|value| as_float(value).ok_or(value)) {
        Some(Ok(value)) => return Ok(value),
        Some(Err(value)) => {
            format!("gave {value} for the metric `{metric}`, which must be a number")
        }
        None if metrics.is_empty() => {
            format!("gave no metrics, and the problem ranks by `{metric}`")
        }
        None => format!(
            "gave no metric `{metric}`: {}",
            nearest(metric, metrics.keys().map(String::as_str))
        ),
    };
    Err(fault(Failure::InvalidOutput, deed)
        .advice("The problem's `metric` must name a number among the evaluator's metrics.")
        .into())
}

/// Puts the numbers that the protocol's JSON cannot hold in place of their stand-ins.
fn widen(mut metrics: Value, wide: Option<Object>) -> Halted<Object> {
    for (pointer, spelling) in wide.into_iter().flatten() {
        let place = metrics.pointer_mut(&pointer).filter(|place| place.is_number());
        let text = spelling.as_str().unwrap_or_default();
        let Some((place, float)) = place.zip(text.parse().ok()) else {
            return Err(fault(Failure::ProtocolError, format!("gave {spelling} for {pointer:?} in `wide_metrics`, which needs a number in both")).into());
        };
        let is_integer = text.trim_start_matches('-').bytes().all(|byte| byte.is_ascii_digit());
        *place = match text.parse().ok().and_then(Number::from_i128) {
            Some(integer) => integer.into(),
            None if !is_integer || format!("{float:.0}") == text => from_float(float),
            None => {
                let deed = format!("gave an integer of over 64 bits for `{}`", &pointer[1..]);
                let advice = "Give it as a float, or as text to keep every digit.";
                return Err(fault(Failure::InvalidOutput, deed).advice(advice).into());
            }
        };
    }
    Ok(std::mem::take(metrics.as_object_mut().unwrap_or(&mut Object::new())))
}

fn fault(kind: Failure, deed: String) -> Fault {
    Fault::of(Role::ProblemEvaluator, kind, Phase::Verify, deed)
}
