//! What people and programs get out of the store. Nothing here loads a plugin or runs a worker.

mod diagnosis;
pub mod draws;
pub mod figures;
mod profile;
mod row;
pub mod score;
mod staleness;
pub mod statistics;
mod summary;
mod table;
mod tally;

pub use diagnosis::{Diagnosis, NoSuchAttempt, WorkerProvenance};
pub use profile::{Profile, profiles};
pub use row::Row;
pub use staleness::{changed_sources, current_benchmark, staleness};
pub use summary::{Contestant, Group, LEAD_ACROSS_RUNS, Summary};
pub use table::{Cells, Column, legend};
pub use tally::{Counts, State, Tally, remarks, unfinished};
