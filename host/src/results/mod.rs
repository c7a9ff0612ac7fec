//! What people and programs get out of the store. Nothing here loads a plugin or runs a worker.

mod diagnosis;
mod row;
mod statistics;
mod summary;
mod tally;

pub use diagnosis::{Diagnosis, NoSuchAttempt};
pub use row::Row;
pub use summary::{Contestant, Group, Summary};
pub use tally::{Counts, State, Tally};
