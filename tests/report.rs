//! The HTML report: its file, its size, and what a reader sees in a browser.

use std::fs;

use serde_json::{Value, json};

use crate::builder::{Bench, Plugins, Running, assert_mentions, repository, text};

const SOURCE: &str = "
def make(n): return {'size': n}
def exact(): return {'x': 0.0}
def answer(x): return {'x': x}
def halving(rate):
    for step in range(1, 200): yield {'x': rate ** step}
def exploding():
    for step in range(200): yield {'x': 1e60 ** step}
def growing():
    for step in range(50): yield {'x': 10.0 ** step}
def broken(k=0):
    print('</script><!--<script>' + 'noise ' * 9000)
    raise ValueError(f'pivot {k} is <b>zero')
def judge(x): return {'loss': 1 + x, 'error': x, 'signed': x - 0.001}
";

const ROLES: &str = "
datasets.d = { function = 'bench.py:make', grid.n = [10, 1000] }
problems.p = { evaluator.function = 'bench.py:judge', metric = 'loss' }
";

fn measured(manifest: &str, status: i32) -> Bench {
    let bench = Bench::new(Plugins::BuiltIn);
    bench.file("bench.py", SOURCE);
    bench.write(&format!("{ROLES}{manifest}"));
    bench.start(&["run"]).wait(status);
    bench
}

fn report(bench: &Bench) -> String {
    bench.start(&["report"]).wait(0);
    fs::read_to_string(bench.dir.join("report.html")).unwrap()
}

/// Reads the data as far as a browser would: to the first end tag.
fn data(page: &str) -> Value {
    let (_, rest) = page.split_once(r#"id="data">"#).unwrap();
    serde_json::from_str(rest.split_once("</").unwrap().0).unwrap()
}

/// What `browser.py` saw in each view. It must have met no error and no request.
fn browsed(bench: &Bench) -> Value {
    report(bench);
    let script = repository().join("tests/browser.py");
    let mut python = bench.command("python3");
    let output = python.arg(script).arg("report.html").env_remove("TMPDIR").output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let seen: Value = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!((&seen["errors"], &seen["requests"]), (&json!([]), &json!([])));
    seen
}

#[test]
fn only_an_earlier_report_is_replaced_unasked() {
    let bench = Bench::new(Plugins::BuiltIn);
    bench.start(&["report"]).wait(2);
    assert!(!bench.dir.join("report.html").exists());

    bench.run("name = 'first'", 0);
    bench.file("report.html", "<!doctype html>\nmine");
    assert_mentions(&bench.start(&["report"]).wait(2).stderr, &["report.html", "--to"]);
    assert_eq!(fs::read(bench.dir.join("report.html")).unwrap(), b"<!doctype html>\nmine");

    assert_eq!(bench.json(&["report", "--to", "report.html"]), json!({"report": "report.html"}));
    bench.run("name = 'second'", 0);
    assert_eq!(data(&report(&bench))["benchmark"], "second");
    for to in ["no/r.html", "metewand.toml", ".metewand/metewand.sqlite"] {
        assert_mentions(&bench.start(&["report", "--to", to]).wait(2).stderr, &[to]);
    }
}

#[test]
fn the_host_the_user_and_their_paths_are_left_out_unless_asked_for() {
    let bench = Bench::new(Plugins::BuiltIn);
    let (home, host) = (bench.home().display(), nix::unistd::gethostname().unwrap());
    let host = host.to_str().unwrap();
    let source = "
def lost(model):
    print('ada.l ran -I/home/bob/thesis/include and read /usr/share/dict/words')
    print('\\x1b[31m/home/bob/thesis/a', repr('\\n/home/bob/thesis/b'), '/lustre/home/bob/thesis/c')
    print('/home/bob/n=1,m=2/thesis/d', f'run_{__import__(\"os\").uname()[1]}_1.log', 'of_ada.l_1')
    open(model)";
    bench.file("bench.py", format!("{SOURCE}{source}"));
    bench.file("../private notes/run.sh", "");
    bench.write(&format!(
        "{ROLES}implementations.lost = {{ function = 'bench.py:lost', parameters.model = '{home}/m.bin' }}
        implementations.shell.program = ['sh', '{home}/private notes/run.sh', '{host}']"
    ));
    bench.start(&["run"]).wait(1);
    let shown = |options: &[&str]| {
        Running::start(bench.metewand().arg("report").args(options).env("USER", "ada.l")).wait(0);
        data(&fs::read_to_string(bench.dir.join("report.html")).unwrap()).to_string()
    };
    let (public, whole) = (shown(&[]), shown(&["--include-private"]));
    let named_host = format!(r#""hostname":"{host}""#);
    for private in
        [&home.to_string(), "my bénchmark", "private notes", "ada.l", "bob", "thesis", &named_host]
    {
        assert!(whole.contains(private) && !public.contains(private), "{private}: {public}");
    }
    let kept = [
        "./metewand.toml",
        "~/…/run.sh",
        "~/m.bin",
        "run_[host]_1.log",
        "[user] ran -I~/…/include",
        "/usr/share/dict/words",
    ];
    assert_mentions(&public, &kept);
}

#[test]
fn names_and_logs_cannot_end_the_data() {
    let bench = measured("implementations.'</script><b>'.function = 'bench.py:broken'", 1);
    let failure = &data(&report(&bench))["failures"][0];
    assert_eq!((&failure["label"], &failure["attempts"]), (&json!("</script><b>"), &json!(2)));
    assert_mentions(
        text(&failure["causes"][0]["diagnosis"]),
        &["pivot 0 is <b>zero", "bytes left out", "metewand host run"],
    );
}

#[test]
fn a_large_benchmark_gives_a_small_report_that_says_what_it_left_out() {
    let long = "<".repeat(3000);
    let values: Vec<_> = (0..150).map(|index| format!("{long}{index}")).collect();
    let bench = Bench::new(Plugins::BuiltIn);
    bench.file("bench.py", format!("{SOURCE}\ndef any(**more): return {{'x': 1}}"));
    bench.run(
        &format!("{ROLES}implementations.i = {{ function = 'bench.py:any', grid.k = {values:?} }}"),
        0,
    );
    let page = report(&bench);
    assert!(page.len() < 5_000_000, "{} bytes", page.len());
    let data = data(&page);
    let shown = data["groups"][0]["implementations"].as_array().unwrap().len();
    assert!(shown > 0);
    assert_mentions(&data["groups"][0]["notes"].to_string(), &[&format!("first {shown} of 150")]);
}

#[test]
#[ignore = "needs NumPy and SciPy"]
fn profiles_agree_with_scipy() {
    let bench = Bench::new(Plugins::BuiltIn);
    bench.file(
        "bench.py",
        "
import metewand
def make(n): return {'n': n}
def judge(x): return {'loss': x}
def steady(n): return {'x': float(n == 6)}
def halving(n):
    for step in range(1, 9): yield {'x': n * 0.5 ** step}
def failing(n, seed_index):
    assert n + seed_index != 2
    return steady(n)
def rough(n): return {'x': n * 0.008}
def choosy(n):
    if n > 1: raise metewand.Skip('too large')
    return steady(n)
def wrong(): return {'x': float('nan')}
",
    );
    let implementations = ["steady", "halving", "failing", "rough", "choosy", "wrong"]
        .map(|name| format!("implementations.{name}.function = 'bench.py:{name}'\n"));
    let manifest = "
        datasets.d = { function = 'bench.py:make', grid.n = [1, 2, 3, 4, 5, 6] }
        problems.p = { evaluator.function = 'bench.py:judge', metric = 'loss', target = 0.02 }
        run = { seeds = 3, repetitions = 2 }\n";
    bench.run(&format!("{manifest}{}", implementations.concat()), 1);
    bench.start(&["export", "--to", "rows.jsonl"]).wait(0);
    let mut python = bench.command("python3");
    python.arg(repository().join("tests/profile_by_scipy.py")).arg("rows.jsonl");
    let expected = Running::start(&mut python).wait(0).json();

    let profile = data(&report(&bench))["profiles"][0].take();
    let mut solved = Vec::new();
    for line in profile["lines"].as_array().unwrap() {
        let name = text(&line["label"]);
        let [ours, theirs] = [&line["steps"], &expected[name]]
            .map(|steps| serde_json::from_value::<Vec<[f64; 2]>>(steps.clone()).unwrap().concat());
        let agree = ours.iter().zip(&theirs).all(|(a, b)| (a - b).abs() <= 1e-12 * b);
        assert!(agree && ours.len() == theirs.len(), "{name}: {ours:?}, not {theirs:?}");
        solved.push((name, ours.last().map_or(0, |share| (6.0 * share).round() as u32)));
    }
    solved.sort();
    assert_eq!(
        solved,
        [("choosy", 1), ("failing", 3), ("halving", 5), ("rough", 2), ("steady", 5), ("wrong", 0)]
    );
}

#[test]
#[ignore = "needs Chromium and Playwright"]
fn every_view_works_offline_with_awkward_names_and_numbers() {
    let long = "é long ".repeat(43);
    let bench = measured(
        &format!(
            "name = '</title></script><b>'
            run = {{ seeds = 2, repetitions = 3 }}
            [implementations]
            exact.function = 'bench.py:exact'
            exploding.function = 'bench.py:exploding'
            growing.function = 'bench.py:growing'
            '</script><b>' = {{ function = 'bench.py:halving', grid.rate = [0.5, 0.9] }}
            '=1+1' = {{ function = 'bench.py:answer', parameters.x = 2 }}
            'a_b & 5%'.function = 'bench.py:broken'
            '{long}' = {{ function = 'bench.py:answer', parameters.x = 0.5 }}"
        ),
        1,
    );
    let seen = browsed(&bench);
    let conclusion = data(&report(&bench))["groups"][0]["conclusion"].clone();
    assert_mentions(
        text(&seen["opening"]),
        &[text(&conclusion), "</title></script><b>", "=1+1", "a_b & 5%", long.trim()],
    );
    let views = &seen["views"];
    for view in ["times", "curves", "scaling", "tradeoff", "profiles"] {
        assert_mentions(&views[view]["saved"].to_string(), &["exact", "</script><b>[rate=0.5]"]);
        let filtered = text(&views[view]["filtered"]);
        assert!(filtered.contains("exact") && !filtered.contains("[rate="), "{view}: {filtered}");
    }
    let curves = &views["curves"];
    assert_mentions(
        text(&curves["text"]),
        &["Diverged: exploding", "down to them: growing and exploding"],
    );
    assert_mentions(
        text(&curves["options"]["metric=error"]),
        &["no place for zero", "symmetric log"],
    );
    assert_mentions(text(&curves["options"]["metric=loss, gap to the best"]), &["resolution"]);
    assert_mentions(text(&views["tradeoff"]["text"]), &["Pareto front", "diverged: exploding"]);
    assert_mentions(
        text(&views["tradeoff"]["options"]["cost=peak memory"]),
        &["peak memory", " MB", "drawn only for time"],
    );
    assert_mentions(text(&views["failures"]["unfolded"]), &["12 attempts", "Traceback", "<b>zero"]);
    assert_mentions(text(&views["provenance"]["unfolded"]), &["bench.py:halving", "bench.py:make"]);
}

#[test]
#[ignore = "needs Chromium and Playwright"]
fn one_repetition_is_drawn_without_intervals_and_mixed_runs_are_noted() {
    let bench = measured(
        "implementations.exact = { function = 'bench.py:halving', grid.rate = [0.5, 0.9] }",
        0,
    );
    bench.start(&["run", "--set", "datasets.d.grid.n=[10, 100, 1000]"]).wait(0);
    let seen = browsed(&bench);
    assert_mentions(text(&seen["views"]["scaling"]["text"]), &["mixes runs"]);
    for view in ["curves", "scaling", "tradeoff"] {
        let shown = text(&seen["views"][view]["text"]);
        assert!(shown.contains("Medians") && !shown.contains("interval"), "{view}: {shown}");
    }
}

#[test]
#[ignore = "needs Chromium and Playwright"]
fn a_report_of_nothing_but_failures_still_opens() {
    let seen = browsed(&measured(
        "implementations.exact = { function = 'bench.py:broken', grid.k = [1, 2, 3, 4, 5, 6, 7] }",
        1,
    ));
    assert_mentions(text(&seen["opening"]), &["14 failed"]);
    assert_mentions(text(&seen["views"]["failures"]["text"]), &["pivot", "Left out: 4 attempts"]);
}
