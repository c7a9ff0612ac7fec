//! The native worker that the tests run. Its argument is its role.

mod halving;
mod roles;

use metewand_runtime::worker_sdk::{
    serve_dataset_materializer, serve_evaluator, serve_implementation, serve_stepper,
};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    match std::env::args().nth(1).as_deref() {
        Some("dataset") => serve_dataset_materializer(&mut roles::materialize)?,
        Some("implementation") => serve_implementation(&mut roles::Sum::default())?,
        Some("stepper") => serve_stepper(&mut halving::Halving(0.0))?,
        Some("evaluator") => serve_evaluator(&mut roles::evaluate)?,
        _ => return Err("name a role: dataset, implementation, stepper or evaluator".into()),
    }
    Ok(())
}
