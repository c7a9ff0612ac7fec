//! As much of the summary as the page has room for.

use anyhow::Result;
use metewand_protocol::json::Object;
use serde_json::{Map, Value, json};

use super::budget::{Budget, CURVES, GROUPS, PROFILES, left_out};
use super::gap::Gap;
use crate::record::{Label, Parameter, from_float};
use crate::results::{self, Contestant, Group, Profile};

/// Nobody reads a longer table, and a browser is slow to draw more lines.
const MOST_CONTESTANTS: usize = 200;
/// The bytes for some thirty contestants. Below that, it is better to leave out whole groups.
const LEAST_SHARE: usize = 40_000;
const REMEDY: &str = "`metewand export` has every result.";

/// The groups, and the curves of their contestants in one list. Curves are large, and apart they
/// cannot crowd out a table.
pub fn groups(groups: &[Group], caveats: &mut Vec<String>) -> Result<(Vec<Value>, Vec<Value>)> {
    // A tenth is kept for titles, conclusions and notes.
    let share = (GROUPS.0 * 9 / 10 / groups.len().max(1)).max(LEAST_SHARE);
    let shown = GROUPS.take(groups.iter().map(|one| group(one, Budget(share))))?;
    let field: Vec<_> = groups
        .iter()
        .zip(&shown)
        .flat_map(|(group, shown)| {
            group
                .implementations
                .iter()
                .take(shown["implementations"].as_array().map_or(0, Vec::len))
        })
        .collect();
    let curves = CURVES.take(field.iter().map(|contestant| Ok(curve(contestant))))?;
    caveats.extend(left_out(shown.len(), groups.len(), "comparisons", REMEDY));
    if field.iter().any(|contestant| contestant.curve.len() > 1) {
        caveats.extend(left_out(curves.len(), field.len(), "curves", REMEDY));
    }
    Ok((shown, curves))
}

fn group(group: &Group, budget: Budget) -> Result<Value> {
    let field: Vec<_> = group.implementations.iter().take(MOST_CONTESTANTS).collect();
    let table = group.cells_of(&field);
    let shown =
        budget.take(field.iter().zip(table.rows).map(|(one, row)| Ok(contestant(one, row))))?;
    let cut = left_out(
        shown.len(),
        group.implementations.len(),
        "implementations in this ranking",
        REMEDY,
    );
    Ok(json!({
        "label": table.title,
        "dataset": group.dataset,
        "dataset_parameters": parameters(&group.dataset_parameters),
        "problem": group.problem,
        "problem_parameters": parameters(&group.problem_parameters),
        "ranking": group.ranking,
        "conclusion": group.conclusion.sentence,
        "winner": group.conclusion.winner,
        "notes": group.notes.iter().chain(&cut).collect::<Vec<_>>(),
        "columns": table.columns,
        "gap": Gap::of(group),
        "implementations": shown,
    }))
}

/// Each parameter's number if it has one, and its text in a label, since JavaScript cannot tell
/// `1.0` from `1`.
fn parameters(values: &Object) -> Object {
    let described = |(name, value): (&String, &Value)| {
        let text = Parameter(name, value).to_string();
        (name.clone(), json!({"number": value.as_f64(), "text": text}))
    };
    values.iter().map(described).collect()
}

fn contestant(one: &Contestant, row: Vec<String>) -> Value {
    json!({
        "label": one.label().to_string(),
        "implementation": one.implementation,
        "implementation_parameters": parameters(&one.implementation_parameters),
        "row": row,
        "unsolved": one.counts.ranked() - one.solved,
        "diverged": one.diverged,
        "time_ns": one.time_ns,
        "times_ns": one.times_ns,
        "result_time_ns": one.result_time_ns,
        "prepare_time_ns": one.prepare_time_ns,
        "cpu_time_ns": one.cpu_time_ns,
        "peak_memory_bytes": one.peak_memory_bytes,
        "metrics": one.metrics,
        "pareto": one.on_pareto_front,
        "stop_reasons": one.stop_reasons,
    })
}

/// Each point is its time, whether it has diverged, and for each metric the median, followed by
/// the ends of its band if that has a width.
fn curve(one: &Contestant) -> Value {
    let points = one.curve.iter().map(|point| {
        let metrics = point.metrics.iter().map(|(name, band)| {
            let figures = [band.median, band.low, band.high].map(from_float);
            (name.clone(), figures[..if band.low == band.high { 1 } else { 3 }].into())
        });
        json!([point.time_ns, point.diverged, metrics.collect::<Map<_, _>>()])
    });
    points.collect()
}

pub fn profiles(groups: &[Group], caveats: &mut Vec<String>) -> Result<Vec<Value>> {
    let mut profiles = results::profiles(groups);
    profiles.retain(|profile| profile.datasets > 1);
    let shown = PROFILES.take(profiles.iter().map(profile))?;
    caveats.extend(left_out(shown.len(), profiles.len(), "performance profiles", REMEDY));
    Ok(shown)
}

fn profile(profile: &Profile) -> Result<Value> {
    let lines = profile.implementations.iter().take(MOST_CONTESTANTS).map(|line| {
        let label = Label(&line.implementation, &line.implementation_parameters).to_string();
        Ok(json!({"label": label, "datasets": line.datasets, "steps": thinned(&line.steps)}))
    });
    let lines = Budget(PROFILES.0 / 2).take(lines)?;
    Ok(json!({
        "label": Label(&profile.problem, &profile.problem_parameters).to_string(),
        "has_target": profile.has_target,
        "datasets": profile.datasets,
        "note": left_out(lines.len(), profile.implementations.len(), "lines of this profile", REMEDY),
        "lines": lines,
    }))
}

/// The first step, and the last within each half of a percent: about what a plot can show.
fn thinned(steps: &[[f64; 2]]) -> Vec<&[f64; 2]> {
    let level = |[_, share]: &[f64; 2]| (share * 200.0).ceil();
    let rest = steps.get(1..).unwrap_or_default().chunk_by(|a, b| level(a) == level(b));
    steps.first().into_iter().chain(rest.filter_map(<[_]>::last)).collect()
}
