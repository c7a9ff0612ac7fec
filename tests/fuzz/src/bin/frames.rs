//! Any bytes, arriving in any pieces, give the same lines, and a line that is read is written
//! back to the same value.

#![no_main]

use metewand_protocol::*;

fn lines(bytes: &[u8], piece: usize) -> Vec<Vec<u8>> {
    let (mut buffer, mut lines) = (LineBuffer::default(), Vec::new());
    for mut piece in bytes.chunks(piece) {
        while buffer.fill(&mut piece).unwrap() > 0 {
            while let Ok(Some(line)) = buffer.next_line() {
                lines.push(line.to_vec());
            }
        }
    }
    lines
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let whole = lines(bytes, usize::MAX);
    assert_eq!(whole, lines(bytes, 1 + bytes.len() % 7));
    for line in whole {
        if let Ok(value) = json::parse(&line) {
            assert_eq!(json::parse(&json::canonical(&value).unwrap()).unwrap(), value);
        }
        if let Ok(message) = Message::decode(&line) {
            let _ = message.clone().into_request::<PrepareRequest>();
            let _ = message.clone().into_request::<EvaluateRequest>();
            let _ = message.clone().into_response::<HelloResponse>();
            let _ = message.clone().into_response::<EvaluateResponse>();
            let _ = message.into_response::<ExecuteResponse>();
        }
    }
});
