//! Splitting a stream into lines, however its bytes arrive.

mod support;

use metewand_protocol::{FrameError, LineBuffer, MAX_LINE_BYTES};
use proptest::prelude::*;

/// The lines of `stream` when it arrives in pieces of `size`, and whether nothing is left over.
fn split(stream: &[u8], size: usize) -> Result<(Vec<Vec<u8>>, bool), FrameError> {
    let mut buffer = LineBuffer::default();
    let mut lines = Vec::new();
    for mut piece in stream.chunks(size) {
        while buffer.fill(&mut piece).unwrap() > 0 {
            while let Some(line) = buffer.next_line()? {
                lines.push(line.to_vec());
            }
        }
    }
    Ok((lines, buffer.is_empty()))
}

#[test]
fn the_limit_counts_the_newline() {
    let longest = vec![b'x'; MAX_LINE_BYTES - 1];
    for size in [1, 4099, usize::MAX] {
        let fits = [b"a\n", &longest[..], b"\nb\n"].concat();
        let lines = vec![b"a".to_vec(), longest.clone(), b"b".to_vec()];
        assert!(split(&fits, size) == Ok((lines, true)));
        let too_long = [b"a\n", &longest[..], b"x\n"].concat();
        assert!(split(&too_long, size) == Err(FrameError::OversizedLine));
    }
}

#[test]
fn an_oversized_line_is_refused_before_its_end() {
    let stream = vec![b'x'; MAX_LINE_BYTES];
    assert_eq!(split(&stream[1..], 4096), Ok((vec![], false)));
    assert_eq!(split(&stream, 4096), Err(FrameError::OversizedLine));
}

proptest! {
    #![proptest_config(support::seeded())]

    #[test]
    fn fragmentation_does_not_change_the_lines(
        lengths in prop::collection::vec(prop_oneof![0..4_usize, 0..6000_usize], 1..6),
        size in prop_oneof![1..8_usize, 1..20_000_usize],
    ) {
        let line = |length| (0..length).map(|index| b' ' + ((index + length) % 199) as u8).collect();
        let mut lines: Vec<Vec<u8>> = lengths.into_iter().map(line).collect();
        let stream = lines.join(&b'\n');
        let unterminated = lines.pop().unwrap();
        prop_assert_eq!(split(&stream, size)?, (lines, unterminated.is_empty()));
    }
}
