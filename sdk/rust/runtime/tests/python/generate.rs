//! Seeded JSON texts that crowd the places where two languages could disagree.

use metewand_protocol::json::MAX_SAFE_INTEGER;

/// Texts that have one fault each.
pub const FAULTS: [&str; 10] = [
    r#"{"a":1,"\u0061":2}"#,
    r#""\ud800""#,
    r#"{"\udfff":0}"#,
    r#""\ud800\u0041""#,
    "NaN",
    "-Infinity",
    "1e309",
    "9007199254740992",
    "-9007199254740991.5",
    "123456789012345678901234567890",
];

/// SplitMix64.
pub struct Generator(pub u64);

impl Generator {
    fn next(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        mixed ^ (mixed >> 31)
    }

    fn below(&mut self, limit: usize) -> usize {
        self.next() as usize % limit
    }

    pub fn pick<T: Copy>(&mut self, items: &[T]) -> T {
        items[self.below(items.len())]
    }

    /// A number of any size, which may lie outside the domain.
    pub fn number(&mut self) -> String {
        let (sign, bits) = (self.pick(&["", "-"]), self.next());
        let magnitude = match self.below(7) {
            0 => format!("{:e}", f64::from_bits(bits % f64::INFINITY.to_bits())),
            1 => (bits >> self.below(64)).to_string(),
            2 => {
                let tail = self.pick(&["", ".0", ".4", ".5", "e0", "0E-1"]);
                format!("{}{tail}", MAX_SAFE_INTEGER - 2 + bits % 5)
            }
            3 => format!("{}e-{}", bits >> self.below(64), self.below(30)),
            // Few binary places put a number halfway between two shortest spellings.
            4 => format!("{:.8}", (bits >> 11) as f64 / f64::from(1 << self.below(8))),
            5 => format!("{:e}", 0.5_f64.powi(self.below(1023) as i32)),
            _ => format!("0.{bits}{}E{}", self.next(), self.below(700) as i32 - 350),
        };
        format!("{sign}{magnitude}")
    }

    /// A string without its quotes.
    fn characters(&mut self) -> String {
        let alphabet: Vec<_> =
            "aAu1 /\\\"[{\0\u{8}\n\u{1f}\u{7f}é\u{2028}\u{d7ff}\u{e000}\u{feff}\u{ffff}\u{10000}\u{10ffff}"
                .chars()
                .collect();
        let mut text = String::new();
        for _ in 0..self.below(4) {
            let character = self.pick(&alphabet);
            if self.below(3) == 0 {
                for unit in character.encode_utf16(&mut [0; 2]) {
                    text += &format!("\\u{unit:04X}");
                }
            } else {
                let quoted = serde_json::to_string(&character).unwrap();
                text += &quoted[1..quoted.len() - 1];
            }
        }
        text
    }

    /// A text inside the domain.
    pub fn valid(&mut self, depth: usize) -> String {
        let space = self.pick(&["", "", "", " ", "\t", "\r\n"]);
        let value = match self.below(if depth == 0 { 3 } else { 7 }) {
            0 => self.pick(&["null", "true", "false", "-0", "1.0"]).to_owned(),
            1 => loop {
                let number = self.number();
                if number.parse::<f64>().unwrap().abs() <= MAX_SAFE_INTEGER as f64 {
                    break number;
                }
            },
            2 => format!("\"{}\"", self.characters()),
            3 | 4 => {
                let items: Vec<_> = (0..self.below(4)).map(|_| self.valid(depth - 1)).collect();
                format!("[{}]", items.join(","))
            }
            _ => {
                let members: Vec<_> = (0..self.below(5))
                    .map(|index| {
                        format!("\"{}{index}\":{}", self.characters(), self.valid(depth - 1))
                    })
                    .collect();
                format!("{{{}}}", members.join(","))
            }
        };
        format!("{space}{value}{space}")
    }

    /// Encloses `core` in arrays and objects, beside strings that may hold brackets.
    pub fn nest(&mut self, core: &str, depth: usize) -> String {
        let (mut text, mut closers) = (String::new(), Vec::new());
        for _ in 0..depth {
            let (string, is_array) = (self.characters(), self.below(2) == 0);
            text += &if is_array { format!("[\"{string}\",") } else { format!("{{\"{string}\":") };
            closers.push(if is_array { ']' } else { '}' });
        }
        text + core + &closers.iter().rev().collect::<String>()
    }

    /// Inserts, replaces or removes one byte, or cuts the text short.
    pub fn mutate(&mut self, text: String) -> Vec<u8> {
        let mut bytes = text.into_bytes();
        let place = self.below(bytes.len());
        let byte = self.pick(b"\"\\[]{},:-+.eE019dDuN \n\0\x0c\x80\xed\xff");
        match self.below(7) {
            0 | 1 => bytes.insert(place, byte),
            2 | 3 => bytes[place] = byte,
            4 | 5 => drop(bytes.remove(place)),
            _ => bytes.truncate(place),
        }
        bytes
    }
}
