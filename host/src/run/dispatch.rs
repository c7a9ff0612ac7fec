//! The course of a run: the survey, then each job on a thread of its own, all fed by one queue.

use std::sync::{Mutex, PoisonError};

use super::job::Job;
use super::queue::Queue;
use super::survey::Stock;
use super::{Event, Run};
use crate::system::{Seat, seats};
use crate::worker::{Halt, Halted};

impl<'a> Run<'a> {
    pub(super) fn carry_out(&self) -> Halted<()> {
        let Stock { is_complete, further, unselected } = self.take_stock()?;
        let may_go_on = self.has_further_rounds() && self.order.continues.is_some();
        let is_done = is_complete && !may_go_on;
        let time_budget =
            (self.has_further_rounds() && !is_done).then_some(self.benchmark().time_budget);
        let began = || (self.emit)(Event::Began { run: &self.record, unselected, time_budget });
        if is_done {
            began()?;
            self.announce_reused(self.record.planned, further)?;
        } else {
            self.with_seats(|seats| {
                let mut jobs =
                    seats.iter().map(|seat| Job::new(self, seat)).collect::<Result<Vec<_>, _>>()?;
                let mistakes =
                    std::thread::scope(|scope| joined(scope.spawn(|| jobs[0].untaken_values())))?;
                self.benchmark().document.refuse_any(mistakes).map_err(anyhow::Error::from)?;
                began()?;
                self.work(jobs)
            })?;
        }
        Ok((self.emit)(Event::Ended)?)
    }

    pub(super) fn with_seats<T>(&self, work: impl FnOnce(&[Seat]) -> T) -> T {
        work(&seats(self.benchmark().jobs, self.benchmark().most_threads()))
    }

    fn work(&'a self, jobs: Vec<Job<'a>>) -> Halted<()> {
        let queue = &Mutex::new(Queue::new(self));
        let next =
            |job: &mut Job<'a>| queue.lock().unwrap_or_else(PoisonError::into_inner).next(job);
        let work = &|mut job: Job<'a>| {
            while let Some(task) = next(&mut job)? {
                job.take_on(&task)?;
            }
            job.finish()
        };
        let ends: Vec<_> = std::thread::scope(|scope| {
            // A job that cannot go on ends the others.
            let threads: Vec<_> = jobs
                .into_iter()
                .map(|job| scope.spawn(move || work(job).inspect_err(|_| self.signals.interrupt())))
                .collect();
            threads.into_iter().map(joined).collect()
        });
        ends.into_iter()
            .filter_map(Result::err)
            .max_by_key(|halt| matches!(halt, Halt::Host(_)))
            .map_or(Ok(()), Err)
    }
}

/// A job's thread is tied to its cores, which the thread that starts it must not be.
fn joined<T>(thread: std::thread::ScopedJoinHandle<T>) -> T {
    thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}
