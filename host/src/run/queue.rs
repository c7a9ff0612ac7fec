//! Hands out the attempts that are left to make: the planned ones pass by pass, and then further
//! rounds for the configurations whose ratios are not yet precise.

use std::collections::{HashSet, VecDeque};
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use anyhow::Result;
use indexmap::IndexMap;

use super::ground::{Entry, Ground};
use super::job::Job;
use super::precision::Goal;
use super::{Event, Run, setup};
use crate::plan::{Lane, configuration_order, interleave, passes, repetitions_in};
use crate::results::statistics::draws_needed;
use crate::worker::Halted;

/// A dataset of this size takes longer to copy for each pass than a process takes to start.
const LARGE_DATASET_BYTES: u64 = 64 << 20;

/// One attempt that is to be made.
#[derive(Clone)]
pub struct Task {
    pub ground: Arc<Ground>,
    pub lane: usize,
    pub configuration: usize,
    pub repetition: u32,
    pub pass: Pass,
    /// The attempts of its configuration in this pass, and whether it is the last of them.
    pub in_pass: usize,
    pub is_last_in_pass: bool,
}

/// The attempts of one pass may share an implementation's process, and no others do.
#[derive(Clone, Copy, PartialEq)]
pub struct Pass {
    /// Which set of comparisons it goes through.
    set: usize,
    pub number: u32,
}

impl Task {
    pub fn entry(&self) -> &Entry {
        &self.entries()[self.configuration]
    }

    /// All configurations of its implementation in its comparison.
    pub fn entries(&self) -> &[Entry] {
        &self.ground.lanes[self.lane].1
    }

    pub fn implementation(&self) -> usize {
        self.ground.lanes[self.lane].0
    }
}

pub struct Queue<'a> {
    run: &'a Run<'a>,
    /// None until the datasets are made.
    planned: Option<Box<dyn Iterator<Item = (Arc<Ground>, Pass)> + Send>>,
    /// The comparisons that may need a further round, in the order of their turns.
    open: VecDeque<(Arc<Ground>, Pass)>,
    /// The labels of the configurations that have an unsolved attempt at any seed. Further rounds
    /// at their other seeds would distort the share that they solved.
    unsolved: Option<HashSet<String>>,
    goal: Goal,
    /// Whether each process makes all its attempts on a dataset in one turn, as it may not stay idle.
    is_one_turn_each: bool,
    tasks: std::vec::IntoIter<Task>,
}

impl<'a> Queue<'a> {
    pub fn new(run: &'a Run<'a>) -> Self {
        let goal = Goal { least_draws: 0, seeds: run.benchmark().seeds };
        Self {
            run,
            planned: None,
            open: VecDeque::new(),
            unsolved: None,
            goal,
            is_one_turn_each: run.keeps_none_idle(),
            tasks: Default::default(),
        }
    }

    pub fn next(&mut self, job: &mut Job<'a>) -> Halted<Option<Task>> {
        if self.planned.is_none() {
            self.plan(Ground::all(self.run, job)?);
        }
        if job.pool.is_short_of_memory && !std::mem::replace(&mut self.is_one_turn_each, true) {
            // Taking turns would now cost a start, and perhaps a set-up, for each attempt.
            self.tasks.as_mut_slice().sort_by_key(|task| {
                let is_single_use = &self.run.is_single_use[task.implementation()];
                (!is_single_use.load(Ordering::Relaxed)).then_some(task.lane)
            });
        }
        loop {
            if let Some(task) = self.tasks.next() {
                return Ok(Some(task));
            }
            let tasks = if let Some((ground, pass)) = self.planned.iter_mut().flatten().next() {
                self.arrange(&ground, pass, |entry| {
                    entry.due_among(repetitions_in(pass.number, entry.repetitions())).collect()
                })
            } else if let Some((ground, pass)) = self.open.pop_front() {
                self.further_round(ground, pass)?
            } else {
                return Ok(None);
            };
            self.tasks = tasks.into_iter();
        }
    }

    fn plan(&mut self, grounds: Vec<Ground>) {
        let entries = || grounds.iter().flat_map(Ground::entries);
        let passes = entries().map(|entry| passes(entry.repetitions())).max().unwrap_or(0);
        if self.goal.seeds == 1 {
            // `compare` tests both kinds of call of each configuration.
            self.goal.least_draws = draws_needed(2 * entries().count());
        }
        let sets = sets_that_share_processes(grounds);
        for (set, grounds) in sets.iter().enumerate().filter(|_| self.run.has_further_rounds()) {
            self.open.extend(grounds.iter().map(|it| (it.clone(), Pass { set, number: passes })));
        }
        let visits = sets.into_iter().enumerate().flat_map(move |(set, grounds)| {
            (0..passes).flat_map(move |number| {
                grounds.clone().into_iter().map(move |ground| (ground, Pass { set, number }))
            })
        });
        self.planned = Some(Box::new(visits));
    }

    /// One more attempt for each configuration that needs one, as far as the time budget allows.
    fn further_round(&mut self, ground: Arc<Ground>, pass: Pass) -> Result<Vec<Task>> {
        let unsolved = self.unsolved.get_or_insert_with(|| {
            let grounds = self.open.iter().map(|(ground, _)| ground).chain([&ground]);
            let has_no_ratio =
                |entry: &&Entry| entry.sample().as_ref().is_some_and(|it| !it.has_ratio);
            grounds
                .flat_map(|it| it.entries())
                .filter(has_no_ratio)
                .map(|it| it.series.to_string())
                .collect()
        });
        let entries =
            ground.entries().filter(|entry| !unsolved.contains(&entry.series.to_string()));
        let rivals = entries.filter_map(|entry| {
            let sample = entry.sample();
            let sample = sample.as_ref()?;
            Some(((entry.position, sample.last_elapsed), sample.open_times()?))
        });
        let time_left = self.run.budget.left_for_further_rounds();
        let (mut chosen, mut cost) = (HashSet::new(), Duration::ZERO);
        for set in self.goal.imprecise(rivals.collect()) {
            let more: Duration = set.iter().map(|(_, elapsed)| *elapsed).sum();
            if cost + more < time_left {
                cost += more;
                chosen.extend(set.iter().map(|(position, _)| *position));
            }
        }
        if chosen.is_empty() {
            return Ok(Vec::new());
        }
        let attempts = chosen.len() as u64;
        (self.run.emit)(Event::Extended { attempts, time_left: Some(time_left) })?;
        let tasks = self.arrange(&ground, pass, |entry| {
            let mut sample = entry.sample();
            let Some(sample) = sample.as_mut().filter(|_| chosen.contains(&entry.position)) else {
                return Vec::new();
            };
            sample.next_repetition += 1;
            vec![sample.next_repetition - 1]
        });
        self.open.push_back((ground, Pass { number: pass.number + 1, ..pass }));
        Ok(tasks)
    }

    /// Puts the `repetitions` of each configuration in the order in which they are made.
    fn arrange(
        &self,
        ground: &Arc<Ground>,
        pass: Pass,
        repetitions: impl Fn(&Entry) -> Vec<u32>,
    ) -> Vec<Task> {
        let lane = |(lane, (implementation, entries)): (usize, &(usize, Vec<Entry>))| {
            let tasks_of = |configuration: usize| {
                let repetitions = repetitions(&entries[configuration]);
                let in_pass = repetitions.len();
                repetitions.into_iter().enumerate().map(move |(at, repetition)| Task {
                    ground: ground.clone(),
                    lane,
                    configuration,
                    repetition,
                    pass,
                    in_pass,
                    is_last_in_pass: at + 1 == in_pass,
                })
            };
            // A configuration's attempts in one process are one draw, and follow one another so
            // that its later calls show what its first has left. Otherwise each is a draw.
            let is_single_use = self.run.is_single_use[*implementation].load(Ordering::Relaxed);
            let mut attempts = Vec::new();
            for group in setup::groups(entries, configuration_order(pass.number, entries.len())) {
                let start = attempts.len();
                attempts.extend(group.into_iter().flat_map(tasks_of));
                if is_single_use {
                    attempts[start..].sort_by_key(|task| task.repetition);
                }
            }
            let is_unbroken = self.is_one_turn_each && !is_single_use;
            Lane { per_round: if is_unbroken { attempts.len() } else { entries.len() }, attempts }
        };
        let mut lanes: Vec<_> = ground.lanes.iter().enumerate().map(lane).collect();
        lanes.retain(|lane| !lane.attempts.is_empty());
        interleave(lanes, pass.number as usize)
    }
}

/// One process serves many comparisons at one seed, so that the number of starts does not grow
/// with the datasets. A dataset that is large, or has shared set-ups, is finished before the next.
fn sets_that_share_processes(grounds: Vec<Ground>) -> Vec<Vec<Arc<Ground>>> {
    let mut sets = IndexMap::<_, Vec<_>>::new();
    for ground in grounds {
        let has_setups = ground.lanes.iter().any(|(_, entries)| entries[0].setup_key.is_some());
        let apart = ground.dataset.as_ref().ok().and_then(|posed| {
            let bytes: u64 = posed.whole.files.values().map(|file| file.size_bytes).sum();
            let large = (bytes > LARGE_DATASET_BYTES).then_some(posed.whole_digest);
            has_setups.then_some(posed.digest).or(large)
        });
        sets.entry((apart, ground.comparison.seeds.index)).or_default().push(Arc::new(ground));
    }
    sets.into_values().collect()
}
