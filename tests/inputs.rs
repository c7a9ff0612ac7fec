//! What a Python function takes from outside its sources is watched as it runs.

use std::fs;

use crate::builder::{Bench, Plugins, assert_mentions, column, wait_until};

const MANIFEST: &str = "
datasets.d.function = 'bench.py:make'
problems.p.evaluator.function = 'bench.py:judge'
implementations.solver.function = 'bench.py:solve'
";

/// `source` may replace any of the three functions. `OUT` is a folder that it never spells.
fn bench_with(source: &str, settings: &str) -> Bench {
    let bench = Bench::new(Plugins::BuiltIn);
    let plain = "import os, sys, time
from pathlib import Path
OUT = Path.home() / 'out'
def make(): return {'given': 0}
def solve(given): return {'got': given}
def judge(got): return {'got': got}";
    bench.file("bench.py", format!("{plain}\n{source}"));
    bench.write(&format!("{MANIFEST}{settings}"));
    fs::create_dir(bench.home().join("out")).unwrap();
    bench
}

fn put(bench: &Bench, name: &str, content: &str) {
    fs::write(bench.home().join("out").join(name), content).unwrap();
}

#[track_caller]
fn assert_measures_once(bench: &Bench, got: u64) {
    assert_ne!(bench.measured(), "");
    assert!(column(&bench.export(&[]), "/metrics/got").iter().all(|each| *each == got));
    assert_eq!(bench.reasons(), "");
}

#[test]
fn a_file_is_watched_however_it_is_read() {
    let name = "a\u{3000}b.py";
    for read in [
        "int(path.read_text()[2:])",
        "int(open(os.fsencode(path), 'r+').read()[2:])",
        "__import__('runpy').run_path(str(path))['X']",
        "__import__('multiprocessing').get_context('fork').Pool(1).apply(eval, [f'int(open({str(path)!r}).read()[2:])'])",
    ] {
        let source = format!("path = OUT / '{name}'\ndef judge(): return {{'got': {read}}}");
        let bench = bench_with(&source, "");
        for value in [1, 22] {
            put(&bench, name, &format!("X={value}"));
            assert_measures_once(&bench, value);
        }
    }
}

#[test]
fn a_dataset_follows_its_folder_and_optional_files_but_not_its_own_log_or_cache() {
    let bench = bench_with(
        "
def make():
    with open(OUT / 'log', 'a') as log: log.write('.')
    (OUT / 'cache/partial').write_text('0')
    os.replace(OUT / 'cache/partial', OUT / 'cache/whole')
    given = sum(int(part.read_text()) for part in [*OUT.glob('*.txt'), OUT / 'cache/whole'])
    try: return {'given': given + int((OUT / 'cache/optional').read_text())}
    except FileNotFoundError: return {'given': given}",
        "",
    );
    fs::create_dir(bench.home().join("out/cache")).unwrap();
    put(&bench, "log", "");
    let changes = [
        ("a.txt", "1", 1),
        ("a.txt", "20", 20),
        ("b.txt", "3", 23),
        ("cache/optional", "100", 123),
    ];
    for (name, content, got) in changes {
        put(&bench, name, content);
        assert_measures_once(&bench, got);
        assert_eq!(bench.measured(), "");
    }
    assert_eq!(fs::read(bench.home().join("out/log")).unwrap().len(), changes.len());
}

#[test]
fn a_module_imported_late_from_a_computed_folder_is_watched_even_after_a_timeout() {
    let bench = bench_with(
        "
def solve():
    sys.path.append(str(OUT))
    import library
    time.sleep(library.WAIT)
    return {'got': library.WAIT}",
        "run.timeout = '2s'",
    );
    put(&bench, "library.py", "WAIT = 600");
    let run = bench.finish(bench.start(&["run"]), 1);
    assert_eq!(column(&run.rows, "/failure"), ["timeout"]);
    put(&bench, "library.py", "WAIT = 0");
    assert_mentions(&bench.reasons(), &["out/library.py` changed"]);
    assert_measures_once(&bench, 0);
}

const READING: &str = "def judge(): return {'got': int((OUT / 'offset').read_text())}";

#[test]
fn a_killed_run_remembers_what_its_finished_attempts_read() {
    let stalling = "
def solve(seed_index):
    if seed_index and not (OUT / 'stalled').exists():
        (OUT / 'stalled').touch()
        time.sleep(600)
    return {}";
    let bench = bench_with(&format!("{READING}{stalling}"), "run.seeds = 2");
    put(&bench, "offset", "1");
    let running = bench.start(&["run"]);
    wait_until("the second attempt", || bench.home().join("out/stalled").exists());
    drop(running);
    assert_eq!(column(&bench.export(&[]), "/metrics/got"), [1]);
    put(&bench, "offset", "22");
    assert_measures_once(&bench, 22);
}

#[test]
fn a_change_between_shards_is_noticed_in_either_order_of_merging() {
    for order in [["one", "two"], ["two", "one"]] {
        let bench = bench_with(READING, "run.seeds = 2");
        for (shard, dir, offset) in [("1/2", "one", "1"), ("2/2", "two", "22")] {
            put(&bench, "offset", offset);
            bench.start(&["run", "--shard", shard, "--output-dir", dir]).wait(0);
        }
        let merged = bench.start(&["merge", order[0], order[1]]).wait(0);
        assert_mentions(&merged.stderr, &["different versions of", "out/offset"]);
        assert_measures_once(&bench, 22);
    }
}

#[test]
fn a_function_may_remove_its_working_folder() {
    let bench = bench_with(
        "
from tempfile import TemporaryDirectory
def make():
    for _ in range(2):
        with TemporaryDirectory() as folder:
            os.makedirs(f'{folder}/a/b')
            if not _: os.chdir(folder)
    raise ValueError('its own')",
        "",
    );
    let run = bench.finish(bench.start(&["run"]), 1);
    assert_mentions(&run.rows[0]["reason"].to_string(), &["ValueError: its own"]);
}

#[test]
fn a_file_is_watched_in_whatever_python_a_dataset_starts() {
    for read in [
        "multiprocessing.get_context('forkserver').Pool(1).apply(Path.read_text, [OUT / 'x'])",
        "multiprocessing.get_context('spawn').Pool(1).apply(Path.read_text, [OUT / 'x'])",
        "subprocess.check_output([sys.executable, '-c', 'print(open(\"x\").read())'], cwd=OUT)",
    ] {
        let source = format!(
            "import multiprocessing, subprocess\ndef make(): return {{'given': int({read})}}"
        );
        let bench = bench_with(&source, "");
        for value in [1, 22] {
            put(&bench, "x", &value.to_string());
            assert_measures_once(&bench, value);
        }
    }
}

#[test]
fn compiled_modules_in_a_listed_folder_change_nothing() {
    let listing = "def judge(got):\n    [*map(os.listdir, [OUT, *filter(os.path.isdir, sys.path)])]\n    return {'got': got}";
    let bench = bench_with(listing, "");
    assert_measures_once(&bench, 0);
    let cache = fs::read_dir(bench.home().join(".cache/metewand")).unwrap();
    let sdk = cache.flatten().find(|it| it.path().join("python-path").exists()).unwrap().path();
    for folder in [sdk.join("python-path"), bench.home().join("out")] {
        fs::create_dir(folder.join("__pycache__")).unwrap();
    }
    assert_eq!(bench.measured(), "");
}
