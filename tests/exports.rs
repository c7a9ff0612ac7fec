//! The formats of `export`, and where it writes.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};

use serde_json::json;

use crate::builder::{
    Bench, Plugins, Running, assert_has, assert_mentions, files_below, repository,
};

/// A curve of each kind, a failure, and awkward names, parameters and metrics.
fn awkward() -> Bench {
    let bench = Bench::new(Plugins::BuiltIn);
    bench.file(
        "bench.py",
        "
def solve(x=1, **rest): return {'x': x}
def steps(): yield from ({'x': x} for x in (0.1 + 0.2, 2, 'nan', 'inf', '-inf', '1e300', -0.5))
def fail(): raise ValueError('no, \"never\"')
def judge(x): return {'loss': float(x), 'count': 2**53 - 1, 'fine': True, 'a.b': 1, 'a': {'b': 2}}",
    );
    let long = "n".repeat(300);
    let names =
        ["=1+1", "</script><b>", "a_b & 5%", "Ångström, Jr.", "two\nlines", "'@x", "NA", &long];
    let named = names.map(|name| format!("{}.function = 'bench.py:solve'\n", json!(name))).concat();
    let manifest = format!(
        r#"problems.p.evaluator.function = 'bench.py:judge'
        [implementations]
        {named}
        steps.function = 'bench.py:steps'
        fail.function = 'bench.py:fail'
        restart = {{ function = 'bench.py:solve', curve.x = [1, 2] }}
        [implementations.values]
        function = 'bench.py:solve'
        parameters = {{ 'solver.tol' = 1e-9, word = 'NaN', empty = {{}} }}
        cases = [
            {{ text = 'a/b,c', mixed = 1, size = 1, rate = 1, flag = true, shape = 3 }},
            {{ text = '$HOME; echo x', mixed = '1', rate = -0.5, shape = {{ rows = 2 }} }},
            {{ text = '{{seed}}', mixed = 'auto', size = -3, flag = false }},
            {{ text = '-O2', mixed = [1, 'x'] }},
            {{ text = '', mixed = -2.5 }},
        ]"#
    );
    bench.run(&manifest, 1);
    bench
}

fn plain() -> Bench {
    let bench = Bench::new(Plugins::BuiltIn);
    bench.run("", 0);
    bench
}

fn export(bench: &Bench, format: &str) -> String {
    bench.start(&["export", "--format", format]).wait(0).stdout
}

#[test]
fn csv_flattens_objects_and_keeps_formulas_as_text() {
    let csv = export(&awkward(), "csv");
    assert_mentions(
        csv.lines().next().unwrap(),
        &[
            "attempt_id,run_id,run_group,dataset,problem,implementation,implementation_parameters.",
            "implementation_parameters.shape,implementation_parameters.shape.rows,",
            ",implementation_parameters.solver.tol,",
            ",point,control,control.x,stop_reason,",
            r#",metrics.a.b,"metrics.""a.b""",metrics.count,metrics.fine,metrics.loss,"#,
        ],
    );
    let text = [",'=1+1,", ",''@x,", ",'-O2,", ",</script><b>,", ",a_b & 5%,", ",{seed},"];
    let quoted = [",\"Ångström, Jr.\",", ",\"two\nlines\",", r#","""1""","#, r#","[1,""x""]","#];
    let losses = ["0.30000000000000004", "NaN", "Infinity", "-Infinity", "1e+300", "-0.5"];
    assert_mentions(&csv, &[&text[..], &quoted[..], &[",-2.5,", ",auto,"]].concat());
    for loss in losses {
        assert_mentions(&csv, &[&format!(",2,1,9007199254740991,true,{loss},")]);
    }
}

#[test]
#[ignore = "needs pandas and pyarrow"]
fn pandas_reads_the_same_values_from_every_format() {
    let bench = awkward();
    for file in ["rows.jsonl", "rows.csv", "rows.parquet"] {
        bench.start(&["export", "--to", file]).wait(0);
    }
    let files = ["tests/read_exports.py", "docs/export.md"].map(|file| repository().join(file));
    let types = Running::start(bench.command("python3").args(files)).wait(0).json();
    let expected = json!({
        "time_ns": "int64", "control": "int64", "times_writing": "bool", "verdict": "string",
        "process": "int64", "call": "string", "later_time_ns": "int64", "batch_size": "int64",
        "left_running": "bool", "run_group": "string",
        "metrics.loss": "double", "metrics.count": "int64",
        "implementation_parameters.size": "int64", "implementation_parameters.rate": "double",
        "implementation_parameters.flag": "bool", "implementation_parameters.mixed": "string",
        "implementation_parameters.word": "string",
    });
    assert_has(&types, expected);
}

#[test]
#[ignore = "needs pyarrow"]
fn parquet_is_written_in_groups_of_bounded_size() {
    let bench = Bench::new(Plugins::BuiltIn);
    bench.file("bench.py", "def solve(): return {}\ndef judge(): return {'note': 'x' * 900_000}");
    bench.write(
        "problems.p.evaluator.function = 'bench.py:judge'
        implementations.a.function = 'bench.py:solve'
        run.repetitions = 21",
    );
    bench.start(&["run"]).wait(0);
    bench.start(&["export", "--to", "rows.parquet"]).wait(0);
    let script = "import pyarrow.parquet as p; f = p.ParquetFile('rows.parquet'); print([f.num_row_groups, f.read()['repetition'].to_pylist()])";
    let read = Running::start(bench.command("python3").args(["-c", script])).wait(0).json();
    assert_eq!(read, json!([2, Vec::from_iter(0..21)]));
}

#[test]
fn the_extension_gives_the_format_unless_one_is_named() {
    let bench = plain();
    let written = |options: &[&str]| {
        bench.start(&[&["export", "--to"], options].concat()).wait(0);
        fs::read(bench.dir.join(options[0])).unwrap()
    };
    for (file, format) in [
        ("a.jsonl", "jsonl"),
        ("a", "jsonl"),
        ("a.CSV", "csv"),
        ("a.md", "markdown"),
        ("a.tex", "latex"),
    ] {
        assert_eq!(written(&[file]), export(&bench, format).as_bytes(), "{file}");
    }
    assert_eq!(written(&["b.jsonl", "--format", "csv"]), written(&["a.csv"]));
    let parquet = written(&["a.parquet"]);
    assert!(parquet.starts_with(b"PAR1") && parquet.ends_with(b"PAR1"));
    assert_mentions(
        &bench.start(&["export", "--to", "a.xlsx"]).wait(2).stderr,
        &[".xlsx", "--format"],
    );
    assert!(!bench.dir.join("a.xlsx").exists());
}

#[test]
fn neither_the_manifest_nor_the_store_is_overwritten() {
    let bench = plain();
    let (rows, manifest) = (bench.export(&[]), fs::read(bench.dir.join("metewand.toml")).unwrap());
    symlink(".metewand/metewand.sqlite", bench.dir.join("link")).unwrap();
    for (to, why) in [
        ("metewand.toml", "the manifest"),
        (".metewand/../metewand.toml", "the manifest"),
        ("link", "the results"),
        (".metewand/metewand.sqlite-wal", "the results"),
        (".metewand/metewand.lock", "the results"),
        (".metewand", "a folder"),
        ("absent/rows.csv", "No such file"),
    ] {
        assert_mentions(
            &bench.start(&["export", "--format", "csv", "--to", to]).wait(2).stderr,
            &[to, why],
        );
    }
    let from_elsewhere =
        ["export", "--output-dir", ".", "--format", "csv", "--to", "../metewand.toml"];
    Running::start(bench.metewand().current_dir(bench.dir.join(".metewand")).args(from_elsewhere))
        .wait(2);
    assert_eq!(fs::read(bench.dir.join("metewand.toml")).unwrap(), manifest);
    assert_eq!(bench.export(&[]), rows);
    bench.start(&["export", "--to", ".metewand/metewand.csv"]).wait(0);
}

#[test]
fn a_file_is_replaced_whole_or_not_at_all() {
    let bench = plain();
    let file = bench.dir.join("out/rows.csv");
    bench.file("out/rows.csv", "earlier");
    fs::set_permissions(&file, PermissionsExt::from_mode(0o640)).unwrap();
    symlink(&file, bench.dir.join("link.csv")).unwrap();
    bench.start(&["export", "--to", "link.csv"]).wait(0);
    let whole = export(&bench, "csv");
    assert_eq!(fs::read_to_string(&file).unwrap(), whole);
    assert_eq!(file.metadata().unwrap().permissions().mode() & 0o777, 0o640);

    bench.edit_store(".metewand", "UPDATE attempts SET record = '0'");
    bench.start(&["export", "--to", "link.csv"]).wait(3);
    assert_eq!(fs::read_to_string(&file).unwrap(), whole);
    assert_eq!(files_below(&bench.dir.join("out")), [file]);
}

#[test]
fn a_terminal_gets_neither_parquet_nor_escapes() {
    let bench = Bench::new(Plugins::BuiltIn);
    bench.run(r#"implementations."\u001b[2J" = {}"#, 0);
    let on_terminal = |format, status| {
        let script =
            "import os, pty, sys; sys.exit(os.waitstatus_to_exitcode(pty.spawn(sys.argv[1:])))";
        let arguments =
            ["-c", script, env!("CARGO_BIN_EXE_metewand"), "export", "--format", format];
        Running::start(bench.command("python3").args(arguments)).wait(status).stdout
    };
    assert_mentions(&on_terminal("parquet", 2), &["not for a terminal", "--to"]);
    assert_mentions(&on_terminal("csv", 0), &[r",\u{1b}[2J,"]);
    assert_mentions(&export(&bench, "csv"), &[",\x1b[2J,"]);
}

#[test]
fn a_reader_that_leaves_is_no_error() {
    let bench = plain();
    for format in ["jsonl", "csv", "parquet", "markdown", "latex"] {
        let (_, writer) = std::io::pipe().unwrap();
        let output = bench.metewand().args(["export", "--format", format]).stdout(writer).output();
        let output = output.unwrap();
        assert!(output.status.success() && output.stderr.is_empty(), "{format}: {output:?}");
    }
}

/// Names that mean something in Markdown or LaTeX, and an implementation that fails.
fn marked_up() -> Bench {
    let bench = Bench::new(Plugins::BuiltIn);
    let long = "n".repeat(300);
    let names = [
        "=1+1",
        "</script><b>",
        "a_b & 5%",
        "a|b",
        "[x]",
        "*",
        "--fast",
        "two\nlines",
        r#"\end{x} $#~^`""#,
        "Ångström ą αβγδεζηθικλμνξοπρςστυφχψω 名 😀",
        &long,
    ];
    let named = names.map(|name| format!("{} = {{}}\n", json!(name))).concat();
    let manifest = format!(
        "datasets.'50% #1' = {{}}\nproblems.sum = {{ metric = 'error', target = 0 }}\nrun.repetitions = 2
        [implementations]\n{named}broken.parameters.execute = 'fail'"
    );
    bench.run(&manifest, 1);
    bench
}

#[test]
fn the_summary_table_keeps_names_as_text_and_shows_failures() {
    let bench = marked_up();
    let markdown = export(&bench, "markdown");
    let names =
        ["| =1+1 |", r"| \</script\>\<b\> |", r"| a\_b \& 5% |", r"| a\|b |", r"| two\\nlines |"];
    assert_mentions(
        &markdown,
        &[
            &names[..],
            &[
                "### 50% `#1` / sum",
                r"| broken\[execute=fail\] |",
                "2 failed",
                "\nNo winner: ",
                "\nMedians",
            ],
        ]
        .concat(),
    );
    let table = markdown.lines().filter(|line| line.starts_with('|'));
    let widths: Vec<_> = table.map(|line| line.matches(" | ").count()).collect();
    assert_eq!(widths, [widths[0]; 14]);

    let latex = export(&bench, "latex");
    let names = [
        "\n=1+1 &",
        r"\textless{}/script\textgreater{}",
        r"a\_b \& 5\% &",
        "{}[x] &",
        "-{}-fast &",
    ];
    assert_mentions(
        &latex,
        &[
            &names[..],
            &[r"50\% \#1 / sum", "Ångström", r"$\psi$$\omega$", "2 failed", "\nNo winner: "],
        ]
        .concat(),
    );
}

#[test]
#[ignore = "needs pdflatex and booktabs"]
fn the_latex_table_compiles() {
    let bench = marked_up();
    bench.start(&["export", "--to", "table.tex"]).wait(0);
    for packages in ["booktabs", "booktabs,graphicx"] {
        let body = r"\begin{document}\input{table}\end{document}";
        bench.file(
            "paper.tex",
            format!(r"\documentclass{{article}}\usepackage{{{packages}}}{body}"),
        );
        let arguments = ["-interaction=nonstopmode", "-halt-on-error", "paper.tex"];
        let output = Running::start(bench.command("pdflatex").args(arguments)).wait(0);
        assert_mentions(&output.stdout, &["Output written on paper.pdf"]);
    }
}
