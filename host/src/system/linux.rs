//! Linux's own means: inotify, leases, affinity and `/proc`.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};
use std::fs::{self, File};
use std::io;
use std::os::fd::{AsFd, AsRawFd};
use std::os::linux::net::SocketAddrExt;
use std::os::unix::net::{SocketAddr, UnixDatagram};
use std::path::Path;
use std::process::Child;
use std::time::{Duration, Instant};

use nix::errno::Errno;
use nix::fcntl::{FcntlArg, OFlag, fcntl};
use nix::libc;
use nix::sched::{CpuSet, sched_getaffinity, sched_setaffinity};
use nix::sys::inotify::{AddWatchFlags as Flags, InitFlags, Inotify, WatchDescriptor};
use nix::sys::statvfs::{FsFlags, statvfs};
use nix::sys::wait::{Id, WaitPidFlag, waitid};
use nix::unistd::Pid;
use wait4::{ResUse, Wait4};

use super::Touch;

/// Tells which of many paths were touched, at a cost that follows the touches and not the paths.
pub struct Watcher {
    inotify: Option<Inotify>,
    watched: HashMap<WatchDescriptor, usize>,
    /// Past the user's limit on watches. These count as touched every time.
    unwatched: Vec<usize>,
}

impl Watcher {
    /// Each file has a watch of its own, as its folder's would miss a write through a hard link.
    pub fn new<'a>(paths: impl Iterator<Item = &'a Path>) -> Self {
        let inotify = Inotify::init(InitFlags::IN_NONBLOCK | InitFlags::IN_CLOEXEC).ok();
        let (mut watched, mut unwatched) = (HashMap::new(), Vec::new());
        for (index, path) in paths.enumerate() {
            let events = match path.is_dir() {
                true => Flags::IN_CREATE | Flags::IN_DELETE | Flags::IN_MOVE,
                false => Flags::IN_OPEN | Flags::IN_MODIFY | Flags::IN_CLOSE_WRITE,
            };
            let events = events | Flags::IN_ATTRIB | Flags::IN_DELETE_SELF | Flags::IN_MOVE_SELF;
            match inotify.as_ref().and_then(|inotify| inotify.add_watch(path, events).ok()) {
                Some(watch) => drop(watched.insert(watch, index)),
                None => unwatched.push(index),
            }
        }
        Self { inotify, watched, unwatched }
    }

    /// Whether every path has a watch.
    pub fn is_complete(&self) -> bool {
        self.unwatched.is_empty()
    }

    /// The positions of the paths touched since the last call.
    pub fn touched(&mut self) -> BTreeMap<usize, Touch> {
        let mut touched: BTreeMap<_, _> =
            self.unwatched.iter().map(|&index| (index, Touch::Handled)).collect();
        while let Some(events) =
            self.inotify.as_ref().and_then(|inotify| inotify.read_events().ok())
        {
            for event in events {
                let touch = match event.mask {
                    mask if mask.intersects(
                        Flags::IN_MODIFY | Flags::IN_CREATE | Flags::IN_DELETE | Flags::IN_MOVE,
                    ) =>
                    {
                        Touch::Written
                    }
                    mask if mask.contains(Flags::IN_CLOSE_WRITE) => Touch::MaybeWritten,
                    _ => Touch::Handled,
                };
                let mut note = |&index: &usize| {
                    _ = touched
                        .entry(index)
                        .and_modify(|worst| *worst = touch.max(*worst))
                        .or_insert(touch)
                };
                if event.mask.contains(Flags::IN_Q_OVERFLOW) {
                    self.watched.values().for_each(&mut note);
                }
                self.watched.get(&event.wd).into_iter().for_each(note);
            }
        }
        touched
    }
}

pub fn is_noexec(dir: &Path) -> bool {
    statvfs(dir).is_ok_and(|mount| mount.flags().contains(FsFlags::ST_NOEXEC))
}

/// Whether any process could write to the file through a descriptor or mapping that it holds.
/// The kernel refuses a read lease exactly then. The lease ends when `file` is closed.
pub fn is_open_for_writing(file: File) -> bool {
    const F_SETSIG: libc::c_int = 10;
    // SAFETY: both calls take an integer and a descriptor that `file` keeps open.
    let leased = unsafe {
        // A lease that is broken raises SIGIO, which would end the host; SIGURG is ignored.
        libc::fcntl(file.as_raw_fd(), F_SETSIG, libc::SIGURG);
        libc::fcntl(file.as_raw_fd(), libc::F_SETLEASE, libc::F_RDLCK)
    };
    Errno::result(leased) == Err(Errno::EAGAIN)
}

/// For each kind of core in the machine, the fastest first, those that this process may use. Whole
/// cores come before their second threads, and core 0, which takes most interrupts, last of those.
pub fn cores_by_kind() -> Vec<Vec<usize>> {
    let read = |path: &str| fs::read_to_string(format!("/sys/devices/{path}")).unwrap_or_default();
    let mask = sched_getaffinity(Pid::from_raw(0)).unwrap_or_default();
    let is_allowed = |core: &usize| mask.is_set(*core) == Ok(true);
    let online = cpu_list(&read("system/cpu/online"));
    // Intel lists its slower kinds apart. Arm gives each core a capacity, of which 1024 is the most.
    let slower = ["cpu_atom/cpus", "cpu_lowpower/cpus"].map(|path| cpu_list(&read(path)));
    let describe = |core: usize| {
        let list = slower.iter().position(|list| list.contains(&core));
        // Some low-power cores are listed among the efficient ones, and only lack their L3 cache.
        let intel = list
            .map(|it| (it, read(&format!("system/cpu/cpu{core}/cache/index3/level")).is_empty()));
        let capacity = read(&format!("system/cpu/cpu{core}/cpu_capacity")).trim().parse();
        (intel, Reverse(capacity.unwrap_or(1024_u32)), core)
    };
    let all = (0..CpuSet::count()).filter(|core| is_allowed(core) || online.contains(core));
    let mut cores: Vec<_> = all.map(describe).collect();
    cores.sort_unstable();
    // Cores of one design differ by a few percent in their highest frequency.
    let mut kinds: Vec<Vec<(_, Reverse<u32>, _)>> = Vec::new();
    for core in cores {
        match kinds.last_mut() {
            Some(kind) if kind[0].0 == core.0 && core.1.0 >= kind[0].1.0 / 10 * 9 => {
                kind.push(core)
            }
            _ => kinds.push(vec![core]),
        }
    }
    let usable = kinds.iter().map(|kind| {
        let mut cores: Vec<_> = kind.iter().map(|it| it.2).filter(is_allowed).collect();
        cores.sort_by_cached_key(|&core| {
            let siblings = read(&format!("system/cpu/cpu{core}/topology/thread_siblings_list"));
            let earlier = cpu_list(&siblings).into_iter().filter(|it| *it < core && is_allowed(it));
            (earlier.count(), core == 0)
        });
        cores
    });
    usable.collect()
}

/// The numbers in a list such as `0-3,8`.
pub fn cpu_list(text: &str) -> Vec<usize> {
    let ranges = text.trim().split(',').filter_map(|range| {
        let (first, last) = range.split_once('-').unwrap_or((range, range));
        Some(first.parse().ok()?..=last.parse::<usize>().ok()?.min(CpuSet::count()))
    });
    ranges.flatten().collect()
}

/// A name in the abstract namespace, which all users share and which ends with its process.
pub type Claim = UnixDatagram;

/// None if another run has the core at this level of crowding.
pub fn claim(core: usize, level: u32) -> Option<Claim> {
    UnixDatagram::bind_addr(
        &SocketAddr::from_abstract_name(format!("metewand-core-{core}-{level}")).ok()?,
    )
    .ok()
}

/// Moves the calling thread. Where that is refused, the run is only slower.
pub fn move_to(cores: &[usize]) {
    let mut set = CpuSet::new();
    let _ = cores
        .iter()
        .try_for_each(|&core| set.set(core))
        .and_then(|()| sched_setaffinity(Pid::from_raw(0), &set));
}

/// Has the disk begin on a part of the file, so that the sync at the end finds little to wait for.
pub fn start_writeback(file: &File, offset: u64, length: u64) {
    // SAFETY: it takes integers, and a descriptor that `file` keeps open.
    unsafe {
        libc::sync_file_range(
            file.as_raw_fd(),
            offset as _,
            length as _,
            libc::SYNC_FILE_RANGE_WRITE,
        )
    };
}

/// Keeps reading from writing the access time. Where that is refused, reading is only slower.
pub fn spare_access_time(file: impl AsFd) {
    let _ = fcntl(file, FcntlArg::F_SETFL(OFlag::O_NOATIME));
}

/// Makes this process the parent of any descendant that loses its own.
pub fn adopt_orphans() {
    let _ = nix::sys::prctl::set_child_subreaper(true);
}

/// Gives what a child used, the moment of its exit, and how long its main thread had waited for a
/// core beyond what its other threads and children computed. Reaping the child discards that last figure, so it is read first.
pub fn await_child(child: &mut Child) -> io::Result<(ResUse, Instant, Option<Duration>)> {
    let pid = Pid::from_raw(child.id() as i32);
    waitid(Id::Pid(pid), WaitPidFlag::WEXITED | WaitPidFlag::WNOWAIT)?;
    let end = Instant::now();
    let schedstat = fs::read_to_string(format!("/proc/{pid}/schedstat")).unwrap_or_default();
    let mut times = schedstat.split(' ').map_while(|it| it.parse().ok().map(Duration::from_nanos));
    let used = child.wait4()?;
    let waited = times.next().zip(times.next()).map(|(ran, waited)| {
        waited.saturating_sub((used.rusage.utime + used.rusage.stime).saturating_sub(ran))
    });
    Ok((used, end, waited))
}

pub fn processor() -> Option<String> {
    processor_in(&fs::read_to_string("/proc/cpuinfo").ok()?)
}

pub fn processor_in(cpuinfo: &str) -> Option<String> {
    let value = |name| field(cpuinfo, name);
    // A virtual machine's model name often hides the generation, which the numbers still tell.
    let numbers =
        value("cpu family").zip(value("model")).or(value("CPU implementer").zip(value("CPU part")));
    let numbers = numbers.map(|(family, model)| format!("({family}/{model})"));
    let parts: Vec<_> = [value("model name"), numbers.as_deref()].into_iter().flatten().collect();
    (!parts.is_empty()).then(|| parts.join(" "))
}

pub fn memory_bytes() -> Option<u64> {
    memory_bytes_in(&fs::read_to_string("/proc/meminfo").ok()?)
}

/// The machine's memory, or the lowest limit of this process's control groups if that is less.
pub fn memory_allowance() -> Option<u64> {
    let groups = fs::read_to_string("/proc/self/cgroup").unwrap_or_default();
    let files =
        groups.lines().filter_map(|line| match line.split_once(':')?.1.split_once(':')? {
            ("", group) => Some(("", group, "memory.max")),
            ("memory", group) => Some(("/memory", group, "memory.limit_in_bytes")),
            _ => None,
        });
    let limits = files.flat_map(|(mount, group, name)| {
        Path::new(group).ancestors().filter_map(move |group| {
            let path = format!("/sys/fs/cgroup{mount}{}/{name}", group.display());
            fs::read_to_string(path).ok()?.trim().parse().ok()
        })
    });
    limits.chain(memory_bytes()).min()
}

pub fn memory_bytes_in(meminfo: &str) -> Option<u64> {
    field(meminfo, "MemTotal")?.strip_suffix(" kB")?.parse::<u64>().ok()?.checked_mul(1024)
}

fn field<'a>(text: &'a str, name: &str) -> Option<&'a str> {
    text.lines()
        .filter_map(|line| line.split_once(':'))
        .find(|(key, _)| key.trim() == name)
        .map(|(_, value)| value.trim())
}
