//! The ways in which work with a worker ends early.

use crate::record::{Fault, Outcome};

pub type Halted<T> = Result<T, Halt>;

#[derive(Debug)]
pub enum Halt {
    /// Ends the attempt, never the run.
    Fault(Box<Fault>),
    NotApplicable(String),
    Interrupted,
    /// The host cannot go on.
    Host(anyhow::Error),
}

impl From<Fault> for Halt {
    fn from(fault: Fault) -> Self {
        Self::Fault(Box::new(fault))
    }
}

impl From<anyhow::Error> for Halt {
    fn from(error: anyhow::Error) -> Self {
        Self::Host(error)
    }
}

impl Halt {
    /// The outcome of the attempt that this ends, unless it ends the run.
    pub fn into_outcome(self) -> Halted<Outcome> {
        match self {
            Self::Fault(fault) => Ok(Outcome::Failed(fault)),
            Self::NotApplicable(reason) => Ok(Outcome::NotApplicable(reason)),
            Self::Interrupted | Self::Host(_) => Err(self),
        }
    }
}
