//! Datasets from a `source`, served on the loopback interface.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::sync::mpsc::{Receiver, channel};
use std::thread;

use nix::sys::signal::Signal;

use crate::builder::{
    Bench, Plugins, Running, assert_mentions, column, files_below, sha256, text, wait_until,
};

/// Gives its address, and the paths that it is asked for.
fn serve() -> (String, Receiver<String>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = format!("http://{}", listener.local_addr().unwrap());
    let (tell, asked) = channel();
    thread::spawn(move || {
        let (mut stalled, mut is_busy) = (Vec::new(), true);
        for mut stream in listener.incoming().flatten() {
            let lines = BufReader::new(&stream).lines().map_while(Result::ok);
            let request: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
            let path = request[0].split(' ').nth(1).unwrap();
            let (status, body) = match path {
                "/absent" => ("404 Not Found", "nope!"),
                "/busy" if std::mem::take(&mut is_busy) => ("503 Service Unavailable", "later"),
                "/moved" => ("302 Found\r\nLocation: /numbers.txt", "moved"),
                "/other" => ("200 OK", "9 9 9"),
                "/cut" | "/stalls" => ("200 OK", "1 2"),
                _ => ("200 OK", "1 2 3"),
            };
            _ = tell.send(path.to_owned());
            _ = write!(
                stream,
                "HTTP/1.1 {status}\r\nContent-Length: 5\r\nConnection: close\r\n\r\n{body}"
            );
            if path == "/stalls" {
                stalled.push(stream);
            }
        }
    });
    (address, asked)
}

fn bench_for(address: &str, paths: &[&str]) -> Bench {
    let bench = Bench::new(Plugins::BuiltIn);
    bench.file("expected", "1 2 3");
    bench.file(
        "judge.py",
        "def judge(stdout, numbers=None): return {'got': stdout.read_text(), 'file': numbers and numbers.name}",
    );
    let digest = sha256(&bench.dir.join("expected")).to_uppercase();
    let dataset = |path| {
        format!("datasets.'{path}'.source = {{ url = '{address}/{path}', sha256 = '{digest}' }}\n")
    };
    bench.write(&format!(
        "{}problems.p.evaluator.function = 'judge.py:judge'
        implementations.cat.program = ['cat', '{{dataset}}']",
        paths.iter().map(dataset).collect::<String>()
    ));
    bench
}

fn cached(bench: &Bench) -> Vec<std::path::PathBuf> {
    let folder = bench.home().join(".cache/metewand/downloads");
    if folder.exists() { files_below(&folder) } else { Vec::new() }
}

#[test]
fn a_file_is_downloaded_once_for_all_benchmarks_and_again_if_damaged() {
    let (address, asked) = serve();
    let bench = bench_for(&address, &["numbers.txt?raw=1"]);
    let metrics = &bench.finish(bench.start(&["run"]), 0).rows[0]["metrics"];
    assert_eq!([&metrics["got"], &metrics["file"]], ["1 2 3", "numbers.txt"]);

    let other = bench_for(&address, &["moved"]);
    let run_other = |into| {
        let mut command = other.metewand();
        Running::start(command.env("HOME", bench.home()).args(["run", "--output-dir", into]))
            .wait(0);
        assert_eq!(column(&other.export(&["--output-dir", into]), "/metrics/got"), ["1 2 3"]);
    };
    run_other("first");
    assert_eq!(asked.try_iter().collect::<Vec<_>>(), ["/numbers.txt?raw=1"]);
    std::fs::write(&cached(&bench)[0], "damaged").unwrap();
    run_other("second");
    assert_eq!(asked.try_iter().collect::<Vec<_>>(), ["/moved", "/numbers.txt"]);
}

#[test]
fn a_failed_or_mismatched_download_leaves_nothing() {
    for (path, part) in [("absent", "404"), ("cut", "disconnected"), ("other", "its sha256 is")] {
        let bench = bench_for(&serve().0, &[path]);
        let row = &bench.finish(bench.start(&["run"]), 1).rows[0];
        assert_eq!(row["failure"], "dataset_failed");
        assert_mentions(text(&row["reason"]), &[path, part]);
        assert!(cached(&bench).is_empty());
    }
}

#[test]
fn a_stalled_download_can_be_interrupted() {
    let bench = bench_for(&serve().0, &["stalls"]);
    let running = bench.start(&["run"]);
    wait_until("the first bytes", || {
        cached(&bench).iter().any(|file| file.metadata().unwrap().len() == 3)
    });
    running.signal(Signal::SIGINT);
    running.wait(130);
    assert!(cached(&bench).is_empty());
}

#[test]
fn each_failed_download_has_its_own_reason() {
    let bench = bench_for(&serve().0, &["absent", "cut", "other"]);
    let run = bench.finish(bench.start(&["run"]), 1);
    assert_eq!(column(&run.rows, "/failure"), ["dataset_failed"; 3]);
    for (row, part) in run.rows.iter().zip(["404", "/cut", "its sha256 is"]) {
        assert_mentions(text(&row["reason"]), &[part]);
    }
    assert!(cached(&bench).is_empty());
}

#[test]
fn a_busy_server_is_asked_again_and_a_space_in_the_address_is_escaped() {
    let (address, asked) = serve();
    let bench = bench_for(&address, &["busy", "my numbers é.txt"]);
    assert_eq!(
        column(&bench.finish(bench.start(&["run", "-d", "busy"]), 0).rows, "/metrics/got"),
        ["1 2 3"]
    );
    std::fs::remove_file(&cached(&bench)[0]).unwrap();
    bench.start(&["run", "-d", "my*"]).wait(0);
    assert_eq!(
        asked.try_iter().collect::<Vec<_>>(),
        ["/busy", "/busy", "/my%20numbers%20%C3%A9.txt"]
    );
}

#[test]
fn a_download_never_goes_around_a_proxy() {
    let (address, asked) = serve();
    let bench = bench_for(&address, &["numbers.txt"]);
    let proxy = TcpListener::bind("127.0.0.1:0").unwrap();
    let socks = format!("socks5://{}", proxy.local_addr().unwrap());
    // It grants the connection, and then answers in the server's place.
    thread::spawn(move || {
        let (mut stream, _) = proxy.accept().unwrap();
        for answer in [
            &b"\x05\0"[..],
            b"\x05\0\0\x01\0\0\0\0\0\0",
            b"HTTP/1.1 200 OK\r\nContent-Length: 5\r\n\r\n1 2 3",
        ] {
            assert!(stream.read(&mut [0; 1024]).unwrap() > 0);
            stream.write_all(answer).unwrap();
        }
    });
    let run = |proxy: &str, status| {
        bench.finish(Running::start(bench.metewand().arg("run").env("ALL_PROXY", proxy)), status)
    };
    assert_mentions(
        text(&run(&socks.replace("socks5", "other"), 1).rows[0]["reason"]),
        &["ALL_PROXY"],
    );
    assert_eq!(column(&run(&socks, 0).rows, "/metrics/got"), ["1 2 3"]);
    assert_eq!(asked.try_iter().count(), 0);
}
