//! Cyclic coordinate descent. A step is one pass over the features.

mod matrix;

use std::fs;
use std::path::Path;

use metewand_protocol::PrepareRequest;
use metewand_runtime::worker_sdk::{self, Progress, ServeError, Stepper, WorkerResult};
use serde::Serialize;

use matrix::{Column, read_columns, read_vector};

#[derive(Default)]
struct Descent {
    columns: Vec<Column>,
    squared_norms: Vec<f64>,
    threshold: f64,
    coef: Vec<f64>,
    residual: Vec<f64>,
}

#[derive(Serialize)]
struct Answer {
    coef: Vec<f64>,
}

impl Stepper for Descent {
    type Output = Answer;

    fn prepare(&mut self, request: &PrepareRequest) -> WorkerResult<()> {
        let dataset = Path::new(request.dataset_dir());
        let alpha: f64 = serde_json::from_slice(&fs::read(dataset.join("alpha.json"))?)?;
        let (columns, y) = (read_columns(dataset, "X")?, read_vector(&dataset.join("y.npy"))?);
        *self = Self {
            squared_norms: Vec::new(),
            threshold: alpha * y.len() as f64,
            coef: vec![0.0; columns.len()],
            residual: y,
            columns,
        };
        Ok(())
    }

    fn step(&mut self) -> WorkerResult<Progress> {
        // Not in `prepare`, since the other solvers compute these on the clock too.
        if self.squared_norms.is_empty() {
            self.squared_norms = self.columns.iter().map(Column::squared_norm).collect();
        }
        let mut progress = Progress::Finished;
        for ((column, norm), coef) in
            self.columns.iter().zip(&self.squared_norms).zip(&mut self.coef)
        {
            let pull = column.dot(&self.residual) + norm * *coef;
            let excess = pull - pull.clamp(-self.threshold, self.threshold);
            let best = if excess == 0.0 { 0.0 } else { excess / norm };
            if best != *coef {
                column.add_to(&mut self.residual, *coef - best);
                *coef = best;
                progress = Progress::Unfinished;
            }
        }
        Ok(progress)
    }

    fn snapshot(&self) -> WorkerResult<Answer> {
        Ok(Answer { coef: self.coef.clone() })
    }

    fn reset(&mut self) -> WorkerResult<()> {
        *self = Self::default();
        Ok(())
    }
}

fn main() -> Result<(), ServeError> {
    worker_sdk::serve_stepper(&mut Descent::default())
}
