//! What a worker and its descendants use, as Linux tells any user through `/proc`.

use std::collections::HashSet;
use std::fs::{self, File};
use std::os::unix::fs::FileExt;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use nix::sys::signal::{Signal, kill};
use nix::sys::statfs::{PROC_SUPER_MAGIC, fstatfs};
use nix::time::{ClockId, clock_getcpuclockid};
use nix::unistd::Pid;

use super::procfs::{self, Memory, read};
use super::shares::Shares;
use super::waiting::Waiting;
use crate::{Usage, UsageQuery};

/// Companions this small beside the largest process, such as a wrapper, are not added to it.
const NEGLIGIBLE: u64 = 8 << 20;
/// More process IDs than a machine gives out while one worker starts.
const PIDS_MEANWHILE: u64 = 4096;
/// A process has its ID a moment before its parent lists it, so a survey is repeated after this long.
const BIRTH: Duration = Duration::from_millis(5);

pub struct Meter {
    keeper: Pid,
    members: Vec<Member>,
    /// The CPU time of the descendants that have ended.
    reaped: Duration,
    waiting: Waiting,
    /// Ends with the last process ID given out. While that stands, no process has been born.
    load: Option<File>,
    last_pid: Option<u64>,
    survey_again_at: Option<Instant>,
    peak: u64,
    shares: Shares,
    libraries: HashSet<PathBuf>,
}

struct Member {
    pid: Pid,
    parent: Pid,
    clock: ClockId,
    status: File,
    totals: File,
    /// What `totals` said when the memory was last read for the present alone.
    last: Option<(String, Memory)>,
    clear_refs: Option<File>,
    code_size: u64,
}

impl Meter {
    pub fn new(keeper: u32, cores: usize) -> Self {
        Self {
            keeper: Pid::from_raw(keeper as i32),
            members: Vec::new(),
            reaped: Duration::ZERO,
            waiting: Waiting::new(cores),
            load: File::open("/proc/loadavg").ok().filter(|load| counts_births(load, keeper)),
            last_pid: None,
            survey_again_at: None,
            peak: 0,
            shares: Shares::new(),
            libraries: HashSet::new(),
        }
    }

    pub fn usage(&mut self, query: &UsageQuery) -> Usage {
        let mut usage = Usage { cpu_time: self.cpu_time(), ..Usage::default() };
        if !query.untimed {
            usage.waited = usage.cpu_time.and_then(|time| self.waiting.total(time));
        }
        if query.restart_peak {
            self.peak = 0;
            for member in &mut self.members {
                member.clear_refs.take_if(|file| file.write_at(b"5", 0).is_err());
            }
        }
        if query.memory {
            self.measure_memory(query, &mut usage);
        }
        usage
    }

    /// Reaches every descendant, whatever its group or session.
    pub fn signal_all(&mut self, signal: Signal) {
        self.cpu_time();
        self.members.iter().for_each(|member| _ = kill(member.pid, signal));
    }

    /// For when the keeper is gone, and with it the way to find them anew.
    pub fn kill_known(&self) {
        // The file stays with its process, whereas the number may have passed to another.
        let living = self.members.iter().filter(|member| member.memory().is_some());
        living.for_each(|member| _ = kill(member.pid, Signal::SIGKILL));
    }

    fn cpu_time(&mut self) -> Option<Duration> {
        let sum = |meter: &Self| {
            meter.members.iter().try_fold(meter.reaped, |sum, member| {
                Some(sum + Duration::from(member.clock.now().ok()?))
            })
        };
        let last_pid = self.load.as_ref().and_then(|load| read(load, procfs::last_pid));
        let is_unchanged = last_pid.is_some() && last_pid == self.last_pid;
        let is_current = is_unchanged && self.survey_again_at.is_none_or(|at| Instant::now() < at);
        if let Some(time) = is_current.then(|| sum(self)).flatten() {
            return Some(time);
        }
        self.survey_again_at = (!is_unchanged).then(|| Instant::now() + BIRTH);
        self.last_pid = last_pid;
        self.survey();
        sum(self).filter(|_| !self.members.is_empty())
    }

    fn survey(&mut self) {
        let mut known = std::mem::take(&mut self.members);
        let (mut pending, mut threads) = (vec![self.keeper], Vec::new());
        self.reaped = Duration::ZERO;
        while let Some(parent) = pending.pop() {
            let Some(Family { reaped, tasks, children }) = family(parent) else { continue };
            self.reaped += reaped;
            if parent != self.keeper {
                threads.extend(tasks);
            }
            for pid in children {
                let member = known
                    .iter()
                    .position(|member| member.pid == pid)
                    .map(|position| known.swap_remove(position));
                self.members.extend(member.or_else(|| Member::new(pid, parent)));
                pending.push(pid);
            }
        }
        self.waiting.follow(threads);
    }

    fn measure_memory(&mut self, query: &UsageQuery, usage: &mut Usage) {
        let mut seen: Vec<(Pid, Memory)> = Vec::with_capacity(self.members.len());
        for member in &mut self.members {
            let memory = if query.untimed { member.present_memory() } else { member.memory() };
            let Some(memory) = memory else { continue };
            // Between `vfork` and `exec`, a child shows its parent's memory as its own.
            if seen.contains(&(member.parent, memory)) {
                continue;
            }
            if std::mem::replace(&mut member.code_size, memory.code_size) != memory.code_size {
                usage.new_libraries.extend(
                    libraries(member.pid)
                        .into_iter()
                        .filter(|library| self.libraries.insert(library.clone())),
                );
            }
            // A peak that could not be restarted may be an earlier attempt's.
            self.peak = self.peak.max(if member.clear_refs.is_some() {
                memory.peak
            } else {
                memory.resident
            });
            seen.push((member.pid, memory));
        }
        let resident = || seen.iter().map(|(_, memory)| memory.resident);
        let (sum, Some(largest)) = (resident().sum::<u64>(), resident().max()) else { return };
        if sum > self.peak && sum - largest > NEGLIGIBLE {
            let may_be_over_limit = query.memory_limit.is_some_and(|limit| sum > limit);
            self.peak = self.peak.max(self.shares.total(&seen, may_be_over_limit));
        }
        usage.peak_memory_bytes = Some(self.peak);
        usage.held_memory_bytes = Some(seen.iter().map(|(_, memory)| memory.anonymous).sum());
    }
}

impl Member {
    fn new(pid: Pid, parent: Pid) -> Option<Self> {
        let clear_refs = File::options().write(true).open(format!("/proc/{pid}/clear_refs")).ok();
        Some(Self {
            pid,
            parent,
            clock: clock_getcpuclockid(pid).ok()?,
            status: File::open(format!("/proc/{pid}/status")).ok()?,
            totals: File::open(format!("/proc/{pid}/statm")).ok()?,
            last: None,
            clear_refs,
            code_size: 0,
        })
    }

    /// None for a process that has ended.
    fn memory(&self) -> Option<Memory> {
        read(&self.status, procfs::memory)
    }

    /// Without the past's peak. While the totals stand, `status` would say nothing new, and it
    /// takes five times as long to read.
    fn present_memory(&mut self) -> Option<Memory> {
        let totals = read(&self.totals, |text| Some(text.to_owned()))?;
        let known = self.last.take().filter(|(then, _)| *then == totals);
        let memory = known.map(|(_, memory)| memory).or_else(|| self.memory())?;
        self.last = Some((totals, memory));
        Some(Memory { peak: memory.resident, ..memory })
    }
}

struct Family {
    /// The CPU time of a process's ended children.
    reaped: Duration,
    /// The folders of its threads.
    tasks: Vec<PathBuf>,
    children: Vec<Pid>,
}

fn family(pid: Pid) -> Option<Family> {
    let stat = File::open(format!("/proc/{pid}/stat")).ok()?;
    let (reaped, threads) = read(&stat, procfs::reaped_and_threads)?;
    let tasks = match threads {
        1 => vec![PathBuf::from(format!("/proc/{pid}/task/{pid}"))],
        _ => fs::read_dir(format!("/proc/{pid}/task"))
            .ok()?
            .flatten()
            .map(|task| task.path())
            .collect(),
    };
    let mut children = Vec::new();
    for list in tasks.iter().filter_map(|task| File::open(task.join("children")).ok()) {
        procfs::each_pid(list, |child| children.push(child));
    }
    Some(Family { reaped, tasks, children })
}

/// Whether `/proc/loadavg` shows the birth of the keeper, which has just started. Under gVisor it
/// always ends in 0, and LXCFS and PRoot put a file of their own in its place.
fn counts_births(load: &File, keeper: u32) -> bool {
    let recent = u64::from(keeper)..u64::from(keeper) + PIDS_MEANWHILE;
    fstatfs(load).is_ok_and(|system| system.filesystem_type() == PROC_SUPER_MAGIC)
        && read(load, procfs::last_pid).is_some_and(|pid| recent.contains(&pid))
}

/// Paths cross the ABI as JSON, so one that is not UTF-8 cannot be told exactly.
fn libraries(pid: Pid) -> Vec<PathBuf> {
    let maps = fs::read(format!("/proc/{pid}/maps")).unwrap_or_default();
    procfs::libraries(&String::from_utf8_lossy(&maps))
}
