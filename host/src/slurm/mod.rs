//! Runs a plan as a Slurm job array, over a shared file system.
//!
//! The submitter makes all that is made once, and writes a `submission`: a folder with the
//! benchmark as it stood and each task's share. A `task` measures its share into a store of its
//! own, which the submitter merges once that task has ended, so no two hosts share a database.

mod answers;
mod client;
mod options;
mod request;
mod submission;
pub mod task;

use std::time::{Duration, Instant};

use anyhow::{Result, bail};

use crate::plan::Share;
use crate::run::{self, Interrupted, Observer, Order};
use crate::store::Store;
use crate::system::Signals;
use crate::terminal::{Watch, say, warn};
use client::Queue;
pub use request::Request;
use submission::Submission;
pub use submission::{Pending, folder as submission_folder};

/// Files are looked at each second. The controller is asked ever more rarely, up to the second.
const QUERY_INTERVAL: (Duration, Duration) = (Duration::from_secs(5), Duration::from_secs(60));

/// Submits what is missing, or takes up what is already queued, and unless `detach` sees it
/// through. Gives whether the results are in.
pub fn run(
    order: &Order,
    store: &Store,
    detach: bool,
    observers: &mut [&mut (dyn Observer + Send)],
) -> Result<bool> {
    let request = Request::new(order.benchmark);
    let was_submitted = has_submission(store.dir());
    let pending = collect(store)?;
    if let Some(pending) = &pending {
        say(format!("taking up the earlier submission: {pending}"));
        if detach {
            return Ok(false);
        }
        watch(store)?;
    }
    // That may have been of other sources, so the plan is held against the store in any case.
    // Only its failures are not tried again, as they have just been made.
    let order = order.continuing(store, was_submitted)?;
    order.protect_costly_attempts(store)?;
    let order = &Order { retries: pending.is_none(), ..order };
    client::try_out(&request)?;
    store.mark()?;
    let submit = |dispatch: run::Dispatch| {
        let (queue, most_tasks) = Queue::of(&request)?;
        let shares =
            Share::deal(dispatch.work.clone(), order.benchmark.slurm.shards.min(most_tasks));
        let mut submission = Submission::write(order, store, dispatch, &shares, queue)?;
        let (job, cluster) =
            client::submit(&request, &submission).inspect_err(|_| _ = submission.remove())?;
        // The job is in a queue by now, so a failure here must not take the run back.
        if let Some(Err(error)) = cluster.map(|cluster| submission.move_to(cluster)) {
            warn(&format!("cannot record the cluster of job {job}: {error:#}"));
        }
        say(format!(
            "submitted job {job}: {} attempts in {} tasks",
            shares.iter().map(|share| share.count(..)).sum::<u64>(),
            shares.len()
        ));
        Ok(())
    };
    let submit_or_take_back =
        |dispatch| submit(dispatch).or_else(|error| store.return_to_mark().and(Err(error)));
    if !run::dispatch(order, store, observers, submit_or_take_back)? {
        return Ok(true);
    }
    if detach {
        say(
            "`metewand status` takes in what has finished, and `metewand host run --slurm` waits for the rest",
        );
        return Ok(false);
    }
    watch(store)?;
    if !store.last_run()?.1 {
        bail!("some tasks ended early. What they finished is kept; run again to submit the rest");
    }
    Ok(true)
}

/// Merges the tasks that have ended, and gives those that have not. `store` must be writable.
pub fn collect(store: &Store) -> Result<Option<Pending>> {
    let Some(submission) = Submission::find(store)? else { return Ok(None) };
    submission.collect(store, submission.queued().as_ref())
}

pub fn has_submission(dir: &std::path::Path) -> bool {
    submission::folder(dir).exists()
}

fn watch(store: &Store) -> Result<()> {
    let Some(submission) = Submission::find(store)? else { return Ok(()) };
    let (signals, mut shown) = (Signals::install()?, Watch::default());
    let (mut interval, mut asked) = (QUERY_INTERVAL.0, Instant::now());
    loop {
        let queued = (asked.elapsed() >= interval).then(|| {
            (interval, asked) = ((interval * 3 / 2).min(QUERY_INTERVAL.1), Instant::now());
            submission.queued()
        });
        let Some(pending) = submission.collect(store, queued.flatten().as_ref())? else {
            return Ok(());
        };
        shown.show(pending.done, pending.planned, &format!("{} tasks left", pending.tasks));
        if signals.sleep(Duration::from_secs(1)) {
            drop(shown);
            say(format!("{pending}. They go on without this command"));
            return Err(Interrupted.into());
        }
    }
}
