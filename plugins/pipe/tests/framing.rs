//! The transport `pipe`, with the test in the worker's place.

use std::fs::File;
use std::io::{Read, Write};

use metewand_plugin_api::serde_json::{from_value, json};
use metewand_plugin_api::*;

const MIB: usize = 1 << 20;

fn transport(setup: &Setup) -> Result<Box<dyn Transport>> {
    Library::from(metewand_plugin_pipe::catalog()).transport("pipe", setup)
}

fn setup() -> Setup {
    Setup::new(Role::Implementation, "/".into())
}

/// The host's channel, and the worker's ends for requests and for replies.
fn open() -> (Box<dyn Channel>, File, File) {
    let (channel, attachment) = transport(&setup()).unwrap().open().unwrap();
    let [requests, replies] = [READ_FD_VARIABLE, WRITE_FD_VARIABLE].map(|variable| {
        let named: i32 = attachment.variables[variable].parse().unwrap();
        let (_, end) = attachment.descriptors.iter().find(|(number, _)| *number == named).unwrap();
        File::from(end.try_clone().unwrap())
    });
    (channel, requests, replies)
}

fn line(text: &str, more: bool) -> Received {
    Received::Line { line: text.into(), more }
}

#[test]
fn fragments_are_joined_and_lines_are_split() {
    let (mut channel, _, mut replies) = open();
    assert_eq!(channel.receive().unwrap(), Received::Nothing);
    replies.write_all(b"fir").unwrap();
    assert_eq!(channel.receive().unwrap(), Received::Nothing);
    replies.write_all(b"st\nsecond\n").unwrap();
    drop(replies);
    for expected in [line("first", true), line("second", false), Received::Closed] {
        assert_eq!(channel.receive().unwrap(), expected);
    }
}

#[test]
fn an_end_inside_a_line_is_a_fault() {
    let (mut channel, _, mut replies) = open();
    replies.write_all(b"{").unwrap();
    drop(replies);
    assert_eq!(channel.receive().unwrap(), Received::Fault(FramingFault::EarlyEof));
}

#[test]
fn a_line_may_fill_a_mebibyte_with_its_newline() {
    let ending_in = |last: u8| {
        let (mut channel, _, mut replies) = open();
        for chunk in vec![b'x'; MIB - 1].chunks(4096) {
            replies.write_all(chunk).unwrap();
            assert_eq!(channel.receive().unwrap(), Received::Nothing);
        }
        replies.write_all(&[last]).unwrap();
        channel.receive().unwrap()
    };
    assert!(ending_in(b'\n') == line(&"x".repeat(MIB - 1), false));
    assert_eq!(ending_in(b'x'), Received::Fault(FramingFault::OversizedLine));
}

#[test]
fn sending_never_waits_for_a_worker_that_does_not_read() {
    let (mut channel, mut requests, _) = open();
    let message: Vec<u8> = (0..MIB).map(|index| (index % 251) as u8).collect();
    let mut arrived = vec![0; MIB];
    let mut sent = channel.send(&message).unwrap();
    assert!(0 < sent && sent < MIB);
    assert_eq!(channel.send(&message[sent..]).unwrap(), 0);

    let mut read = 0;
    while read < MIB {
        read += requests.read(&mut arrived[read..]).unwrap();
        sent += channel.send(&message[sent..]).unwrap();
    }
    assert!(arrived == message);
}

#[test]
fn a_worker_that_is_gone_takes_everything() {
    let (mut channel, requests, _) = open();
    drop(requests);
    assert_eq!(channel.send(&vec![0; MIB]).unwrap(), MIB);
}

#[test]
fn options_are_refused() {
    let setup = Setup { options: from_value(json!({"size": 1})).unwrap(), ..setup() };
    assert!(transport(&setup).err().unwrap().to_string().contains("remove `size`"));
}
