//! A comparison as tables of plain cells, one for each dataset and problem.

use indexmap::IndexMap;

use super::{Change, Comparison};
use crate::results::{Cells, figures};

impl Comparison {
    pub fn tables(&self) -> Vec<Cells> {
        let mut tasks = IndexMap::<_, Vec<_>>::new();
        for change in &self.configurations {
            tasks.entry(change.configuration.task()).or_default().push(change);
        }
        tasks.into_iter().map(|(title, changes)| table(title, &changes)).collect()
    }
}

fn table(title: String, changes: &[&Change]) -> Cells {
    let (mut table, all) = (Cells::new(title, changes.len()), || changes.iter());
    let (times, metrics) = (all().map(|it| it.time.as_ref()), all().map(|it| it.metric.as_ref()));
    let metric = changes[0].metric_name.as_deref().unwrap_or("metric");
    let from_to = |figure: fn(f64) -> String, base, new| match (figure(base), figure(new)) {
        (base, new) if base == new => base,
        (base, new) => format!("{base} → {new}"),
    };
    table.column(
        "implementation",
        false,
        all().map(|it| Some(it.configuration.implementation().to_string())),
    );
    table.column(
        "time",
        true,
        times.clone().map(|it| Some(from_to(figures::time, it?.base, it?.new))),
    );
    table.column("change", true, times.clone().map(|it| Some(figures::change(it?.change.value))));
    table.intervals(figures::change, times.map(|it| it?.change.interval));
    let first_calls = all().map(|it| {
        it.first_call_time
            .as_ref()
            .filter(|first| it.first_calls_differ || it.verdict.fails() && first.worsening > 0.0)
    });
    table.column(
        "first call",
        true,
        first_calls.clone().map(|it| Some(from_to(figures::time, it?.base, it?.new))),
    );
    table.column(
        "change",
        true,
        first_calls.clone().map(|it| Some(figures::change(it?.change.value))),
    );
    table.intervals(figures::change, first_calls.map(|it| it?.change.interval));
    table.column(
        metric,
        true,
        metrics.clone().map(|it| Some(from_to(figures::metric, it?.base, it?.new))),
    );
    let changed = metrics.map(|it| it.map(|it| it.change).filter(|change| change.value != 0.0));
    table.column("change", true, changed.clone().map(|it| Some(figures::change(it?.value))));
    table.intervals(figures::change, changed.map(|it| it?.interval));
    table.column(
        "verdict",
        false,
        all().map(|it| {
            Some(match &it.reason {
                Some(reason) => format!("{}: {reason}", it.verdict),
                None => it.verdict.to_string(),
            })
        }),
    );
    table
}
