//! What a worker uses from outside the benchmark is watched too: packages, tools and libraries.

use std::fs;
use std::path::{Path, PathBuf};

use crate::builder::{
    Bench, Plugins, Running, assert_mentions, column, rewrite_unseen, write_script,
};

const JUDGE: &str = "
def judge(got=None, stdout=None): return {'got': int(stdout.read_text()) if stdout else got}";

/// `{home}` in `implementations` stands for the test's HOME.
fn write(bench: &Bench, implementations: &str) {
    bench.file("judge.py", JUDGE);
    bench.file("data.txt", "");
    let manifest = format!(
        "datasets.d.files = ['data.txt']
        problems.p.evaluator.function = 'judge.py:judge'\n{implementations}"
    );
    bench.write(&at_home(bench, &manifest));
}

fn at_home(bench: &Bench, text: &str) -> String {
    text.replace("{home}", bench.home().to_str().unwrap())
}

fn put(path: &Path, content: &str) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, content).unwrap();
}

/// Makes the environment `venv`, and gives its folder of packages.
fn environment(bench: &Bench) -> PathBuf {
    let venv = bench.home().join("venv");
    Running::start(bench.command("python3").args(["-m", "venv", "--without-pip"]).arg(&venv))
        .wait(0);
    let python = fs::read_dir(venv.join("lib")).unwrap().next().unwrap().unwrap();
    python.path().join("site-packages")
}

/// Each form of worker, importing `library` only as it solves.
fn write_importers(bench: &Bench) {
    bench.file("solve.py", "def solve():\n    import library\n    return {'got': library.X}");
    bench.file("script.py", "import library; print(library.X)");
    bench.file("outside.py", "def solve(): return {'got': 0}");
    write(
        bench,
        "environments.e.python = '{home}/venv/bin/python'
        [implementations]
        command = { command = ['python3', 'worker.py'], environment = 'e' }
        function = { function = 'solve.py:solve', environment = 'e' }
        program = { program = ['{home}/venv/bin/python', 'script.py'] }
        shell = { program = ['sh', '-c', 'python3 script.py'], sources = ['script.py'], environment = 'e' }
        outside.function = 'outside.py:solve'",
    );
    bench.measured();
}

const IMPORTERS: &str = "command function program shell";

#[test]
fn a_package_reinstalled_under_the_same_version_is_noticed() {
    let bench = Bench::new(Plugins::BuiltIn);
    let packages = environment(&bench);
    let module = packages.join("library/__init__.py");
    put(&packages.join("library-1.0.dist-info/METADATA"), "Name: library\nVersion: 1.0\n");
    put(&module, "X = 1");
    write_importers(&bench);
    assert_eq!(bench.measured(), "");

    put(&module, "X = 22");
    assert_mentions(&bench.reasons(), &["site-packages/library` changed"]);
    assert_eq!(bench.measured(), IMPORTERS);
    assert_eq!(column(&bench.export(&[]), "/metrics/got").iter().filter(|x| **x == 22).count(), 3);
    rewrite_unseen(&module, "X = 33");
    assert_eq!(bench.measured(), IMPORTERS);

    // As an installer does that links each file from its cache into many environments.
    fs::hard_link(&module, bench.home().join("cached")).unwrap();
    bench.measured();
    fs::hard_link(&module, bench.home().join("in another environment")).unwrap();
    assert_eq!(bench.measured(), "");
}

#[test]
fn an_editable_packages_modules_count_and_its_notes_do_not() {
    let bench = Bench::new(Plugins::BuiltIn);
    let (packages, project) = (environment(&bench), bench.home().join("project"));
    let origin = r#"{"url": "file://{home}/project", "dir_info": {"editable": true}}"#;
    put(&packages.join("library-1.0.dist-info/direct_url.json"), &at_home(&bench, origin));
    put(&packages.join("library.pth"), project.to_str().unwrap());
    put(&project.join("library/__init__.py"), "from .core import X");
    put(&project.join("library/core.py"), "X = 1");
    put(&project.join("results.json"), "1");
    write_importers(&bench);

    put(&project.join("results.json"), "22");
    put(&project.join("README.md"), "");
    assert_eq!(bench.measured(), "");
    put(&project.join("library/core.py"), "X = 22");
    assert_eq!(bench.measured(), IMPORTERS);
}

#[test]
fn a_script_that_gives_python_options_keeps_them_and_has_its_packages_watched() {
    let bench = Bench::new(Plugins::BuiltIn);
    let (module, tool) = (environment(&bench).join("library.py"), bench.home().join("tool"));
    let script = "#!{home}/venv/bin/python -OO\nimport library, sys\nprint(sys.flags.optimize)";
    put(&module, "");
    write_script(&tool, "");
    put(&tool, &at_home(&bench, script));
    write(&bench, "implementations.tool.program = ['{home}/tool']");
    bench.measured();
    assert_eq!(column(&bench.export(&[]), "/metrics/got"), [2]);
    assert_eq!(bench.measured(), "");

    put(&module, "X = 1");
    assert_eq!(bench.measured(), "tool");
    put(&tool, &at_home(&bench, &format!("{script} # edited")));
    assert_eq!(bench.measured(), "tool");
}

#[test]
fn another_interpreter_on_the_path_is_noticed() {
    let bench = Bench::new(Plugins::BuiltIn);
    environment(&bench);
    bench.run("", 0);
    let path = at_home(&bench, "{home}/venv/bin:/usr/bin:/bin");
    assert_eq!(bench.measured_by(bench.metewand().arg("run").env("PATH", path)), "solver");
}

#[test]
fn a_tool_is_watched_however_it_is_called() {
    let bench = Bench::new(Plugins::BuiltIn);
    let tools = bench.home().join("bin");
    write_script(&tools.join("tool"), "echo 1");
    write_script(&tools.join("front"), "exec tool");
    write_script(&bench.dir.join("run.sh"), "tool");
    write_script(&bench.dir.join("outer.sh"), ". ./run.sh");
    bench.file(
        "solve.py",
        "import subprocess\ndef solve(): return {'got': int(subprocess.check_output(['tool']))}",
    );
    write(
        &bench,
        "[implementations]
        absolute.program = ['{home}/bin/tool']
        direct.program = ['tool']
        fronted.program = ['front']
        function.function = 'solve.py:solve'
        inline.program = ['sh', '-c', 'tool | cat']
        named = { program = ['{name}'], parameters.name = 'tool' }
        nested = { program = ['./outer.sh'], sources = ['run.sh'] }
        script.program = ['./run.sh']
        started.program = ['stdbuf', '-oL', 'tool']
        unrelated.program = ['echo', '2']",
    );
    let mut run = bench.metewand();
    let (_, path) = run.get_envs().find(|(name, _)| *name == "PATH").unwrap();
    let path = format!("{}:{}", tools.display(), path.unwrap().display());
    run.arg("run").env("PATH", path);
    bench.measured_by(&mut run);
    assert_eq!(bench.measured_by(&mut run), "");
    rewrite_unseen(&tools.join("tool"), "#!/bin/sh\necho 2\n");
    assert_eq!(
        bench.measured_by(&mut run),
        "absolute direct fronted function inline named nested script started"
    );
    assert_eq!(column(&bench.export(&[]), "/metrics/got"), [2; 10]);
}

fn compile(bench: &Bench, source: &str, arguments: &str) {
    bench.file("source.c", source);
    let arguments = at_home(bench, arguments);
    Running::start(bench.command("cc").arg("source.c").args(arguments.split(' '))).wait(0);
}

fn compile_library(bench: &Bench, name: &str, value: u32) {
    let source = format!("int value(void) {{ return {value}; }}");
    compile(bench, &source, &format!("-shared -fPIC -o {{home}}/lib{name}.so"));
}

#[test]
#[ignore = "needs cc"]
fn a_shared_library_is_watched_whether_linked_or_opened() {
    let bench = Bench::new(Plugins::BuiltIn);
    compile_library(&bench, "x", 1);
    let main = "#include <stdio.h>\nint value(void); int main() { printf(\"%d\", value()); }";
    compile(&bench, main, "-o linked -L{home} -lx -Wl,-rpath,{home}");
    compile(&bench, main, "-o {home}/searching -L{home} -lx");
    bench.file("main.c", main);
    bench.file(
        "solve.py",
        "import ctypes, pathlib
def solve(): return {'got': ctypes.CDLL(pathlib.Path.home() / ('lib%s.' % 'x' + 'so')).value()}",
    );
    let opener = "import ctypes, os; print(ctypes.CDLL('NAME').value(), flush=True); os._exit(0)";
    bench.file("by_path.py", at_home(&bench, &opener.replace("NAME", "{home}/libx.so")));
    bench.file("by_name.py", opener.replace("NAME", "libx.so"));
    write(
        &bench,
        "[implementations]
        built = { program = ['./made'], build = ['cc', 'main.c', '-o', 'made', '-L{home}', '-lx', '-Wl,-rpath,{home}'] }
        by_name = { program = ['python3', 'by_name.py'], env.LD_LIBRARY_PATH = '{home}' }
        by_path.program = ['python3', 'by_path.py']
        function.function = 'solve.py:solve'
        linked.program = ['./linked']
        preloaded = { program = ['echo', '2'], env.LD_PRELOAD = '{home}/libx.so' }
        searching = { program = ['{home}/searching'], env.LD_LIBRARY_PATH = '{home}' }
        unrelated.program = ['echo', '2']",
    );
    bench.measured();
    assert_eq!(bench.measured(), "");
    compile_library(&bench, "x", 2);
    assert_eq!(bench.measured(), "built by_name by_path function linked preloaded searching");
    assert_eq!(column(&bench.export(&[]), "/metrics/got"), [2; 8]);
    assert_eq!(bench.measured(), "");
}

#[test]
#[ignore = "needs cc"]
fn implementations_of_one_function_each_have_their_library_watched() {
    let bench = Bench::new(Plugins::BuiltIn);
    bench.file(
        "solve.py",
        "import ctypes, pathlib
def solve(name): return {'got': ctypes.CDLL(pathlib.Path.home() / f'lib{name}.so').value()}",
    );
    write(
        &bench,
        "implementations.a = { function = 'solve.py:solve', parameters.name = 'a' }
        implementations.b = { function = 'solve.py:solve', parameters.name = 'b' }",
    );
    compile_library(&bench, "b", 1);
    for (name, value, expected) in [("a", 1, [1, 1]), ("a", 2, [2, 1]), ("b", 3, [2, 3])] {
        compile_library(&bench, name, value);
        bench.measured();
        assert_eq!(column(&bench.export(&[]), "/metrics/got"), expected);
    }
}

#[test]
#[ignore = "needs cc"]
fn a_library_replaced_during_an_attempt_is_noticed() {
    let bench = Bench::new(Plugins::BuiltIn);
    compile_library(&bench, "x", 1);
    compile_library(&bench, "next", 2);
    bench.file(
        "solve.py",
        "import ctypes, pathlib
def solve():
    library, upgrade = (pathlib.Path.home() / f'lib{name}.so' for name in ['x', 'next'])
    got = ctypes.CDLL(library).value()
    if upgrade.exists(): upgrade.replace(library)
    return {'got': got}",
    );
    write(&bench, "implementations.a.function = 'solve.py:solve'");
    assert_eq!([(); 3].map(|()| bench.measured()), ["a", "a", ""]);
    assert_eq!(column(&bench.export(&[]), "/metrics/got"), [2]);
}
